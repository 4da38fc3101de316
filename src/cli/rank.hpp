// What changes in `stat` and `record` when they run one rank of a job of several.
#pragma once

#include <optional>
#include <string>

#include "cli/saving.hpp"
#include "cli/subcommands.hpp"
#include "report/file/launcher.hpp"

namespace tallis::cli {

// Outside such a job, each member leaves things as they are.
class OwnRank {
public:
    [[nodiscard]] const std::optional<report::Rank>& place() const { return place_; }
    [[nodiscard]] bool is_among_others() const { return place_.has_value(); }
    // What is true of all ranks is said once.
    [[nodiscard]] bool speaks_for_job() const { return !place_ || place_->number == 0; }
    // Thousands of tables on stderr help nobody, if the ranks' files hold the same counts.
    [[nodiscard]] bool prints_counts(const StatOptions& options) const;

    [[nodiscard]] std::string own_path(const std::string& path) const;
    [[nodiscard]] std::string own_name(const std::string& job_name) const;
    // That of --save. A rank that is told of no file has the default one, for `tallis report`.
    [[nodiscard]] std::optional<ResultFile> result_file(const StatOptions& options) const;
    // What to say once the ranks' files of that name are saved, if this is the rank to say it.
    [[nodiscard]] std::optional<std::string> where_to_look(
        const std::optional<std::string>& pattern) const;

private:
    std::optional<report::Rank> place_ = report::rank_among_others();
};

// Throws Error under a launcher.
void require_further_runs(const char* option);

}  // namespace tallis::cli
