#include "cli/rank.hpp"

#include <fmt/format.h>

#include "core/event_name.hpp"
#include "report/file/storage.hpp"

namespace tallis::cli {
namespace {

constexpr int ranks_that_print = 8;

}  // namespace

bool OwnRank::prints_counts(const StatOptions& options) const {
    return !place_ || place_->number < ranks_that_print || options.output || options.json ||
           options.separator || !options.metric_groups.empty() || options.run.per_thread;
}

std::string OwnRank::own_path(const std::string& path) const {
    return place_ ? report::expand_path(path) : path;
}

std::string OwnRank::own_name(const std::string& job_name) const {
    return place_ ? fmt::format("{}.{}", core::trimmed(job_name), place_->number) : job_name;
}

std::optional<ResultFile> OwnRank::result_file(const StatOptions& options) const {
    const bool could_save = options.interval_ms == 0 && options.delay_ms == 0 && !options.per_cpu &&
                            !options.cgroups && !options.name;
    if (options.save || (place_ && could_save && !options.output)) return ResultFile{options.save};
    return std::nullopt;
}

std::optional<std::string> OwnRank::where_to_look(const std::optional<std::string>& pattern) const {
    if (!place_ || !speaks_for_job()) return std::nullopt;
    return fmt::format("each of {} ranks writes a file; `{}` merges them",
                       place_->size != 0 ? std::to_string(place_->size) : "the",
                       report_command(pattern));
}

void require_further_runs(const char* option) {
    if (report::may_run_again()) return;
    core::Refusal{
        Status::invalid,
        fmt::format("{} would run the command again, and a rank can join its job only once",
                    option),
        "drop it, or run the program without the launcher"}
        .raise();
}

}  // namespace tallis::cli
