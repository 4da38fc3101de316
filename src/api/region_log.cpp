#include "api/region_log.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "core/own_io.hpp"
#include "core/text.hpp"
#include "report/file/context.hpp"
#include "report/file/json.hpp"
#include "report/file/storage.hpp"
#include "sources/registry.hpp"

namespace tallis::api {
namespace {

constexpr std::size_t most_notes = 16;

std::string setting(const char* variable) {
    const char* text = secure_getenv(variable);
    return std::string{core::trimmed(text != nullptr ? text : "")};
}

std::vector<std::string> own_command() {
    const std::string text = core::read_file("/proc/self/cmdline").value_or("");
    std::vector<std::string> words;
    for (std::size_t next = 0; next < text.size(); next += words.back().size() + 1)
        words.emplace_back(&text[next]);
    return words;
}

std::string journal_stem(const RegionSettings& settings, const std::string& output) {
    if (!settings.journals.empty()) return settings.journals + '/';
    std::error_code error;
    const bool is_device = output.starts_with("/dev/") && !output.starts_with("/dev/shm/");
    return (is_device ? (std::filesystem::temp_directory_path(error) / "tallis").string()
                      : output) +
           '.';
}

}  // namespace

void warn(std::string_view message) {
    const std::string line = "tallis: " + std::string{message} + '\n';
    const core::OwnIo own;
    syscall(SYS_write, STDERR_FILENO, line.data(), line.size());
}

std::optional<RegionSettings> RegionSettings::from_environment() {
    RegionSettings settings{.events = setting(report::events_variable)};
    if (settings.events.empty()) return std::nullopt;
    settings.journals = setting(report::journals_variable);
    settings.output = setting("TALLIS_OUTPUT");
    if (settings.output.empty()) settings.output = "tallis.%p.json";
    std::error_code error;
    settings.folder = std::filesystem::current_path(error);
    settings.command = own_command();
    return settings;
}

RegionLog::RegionLog(RegionSettings settings, bool is_forked)
    : settings_{std::move(settings)},
      is_forked_{is_forked},
      output_{std::filesystem::path{settings_.folder} / report::expand_path(settings_.output)},
      recording_{report::begin_recording(settings_.command)},
      journal_{journal_stem(settings_, output_)} {
    // The file system's own clock, which on a file server is not this machine's.
    struct stat journal {};
    stat(journal_.path().c_str(), &journal);
    began_ = journal.st_mtim;
}

void RegionLog::label(const core::EventSet& events) {
    const std::vector<core::Result> results = events.results();
    const Method method = events.method();
    const std::lock_guard guard{lock_};
    const bool is_first = !recording_.regions;
    report::Regions& regions = is_first ? recording_.regions.emplace() : *recording_.regions;
    const std::vector<report::Event> before = regions.events;
    for (std::size_t index = 0; index < results.size(); ++index) {
        report::Event label = report::label_of(results[index]);
        // It is the regions that were open at the time that are incomplete.
        if (label.state == report::State::incomplete) {
            label.state = report::State::counted;
            label.note.clear();
        }
        if (label.instant) {
            label.state = report::State::unsupported;
            label.note =
                "it is no running count, so a region has no total of it. Fix: read it with a set.";
        }
        if (is_first) regions.events.push_back(label);
        report::widen_label(regions.events[index], label);
        if (is_first && !is_forked_ && settings_.journals.empty() && !label.note.empty())
            warn(label.name + ": not supported: " + label.note);
    }
    if (is_first) {
        regions.method = recording_.method = method;
        if (!first_loss_.empty()) report::spoil_regions(recording_, first_loss_);
        recording_.model = sources::model_of(events);
    }
    if (is_first || regions.events != before) journal_.describe(recording_);
    if (method == regions.method) return;
    // Sums over threads would mix the two.
    core::Refusal{Status::conflict, "a running set makes this thread count by another method",
                  "set TALLIS_METHOD"}
        .raise();
}

void RegionLog::note(const std::string& text, bool loses_counts) {
    const std::lock_guard guard{lock_};
    const bool is_first_loss = loses_counts && first_loss_.empty();
    const std::size_t before = recording_.notes.size();
    if (is_first_loss)
        report::spoil_regions(recording_, first_loss_ = text);
    else if (before < most_notes && text != first_loss_)
        report::add_note(recording_, text);
    if (!is_first_loss && recording_.notes.size() == before) return;
    if (recording_.regions) journal_.describe(recording_);
    if (settings_.journals.empty() || !recording_.regions) warn(text);
}

RegionLog::Added RegionLog::add_region(report::Index parent, std::string_view name) {
    const std::lock_guard guard{lock_};
    const report::Index index = journal_.regions();
    return {&journal_.add_region(parent, name), index};
}

// The name is the first process's. One that was forked, or ran beside another, adds its id.
std::string RegionLog::free_output() const {
    if (settings_.output.find("%p") != std::string::npos) return output_;
    struct stat old {};
    const bool exists = stat(output_.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) return output_;
    const bool is_recent = exists && std::pair{old.st_mtim.tv_sec, old.st_mtim.tv_nsec} >
                                         std::pair{began_.tv_sec, began_.tv_nsec};
    return is_forked_ || is_recent ? report::with_tag(output_, std::to_string(getpid())) : output_;
}

void RegionLog::finish() {
    const std::lock_guard guard{lock_};
    if (recording_.regions && !settings_.journals.empty()) return;
    try {
        if (recording_.regions) report::replace_file(free_output(), to_json(journal_.read()));
        unlink(journal_.path().c_str());
    } catch (const Error& error) {
        warn(error.what() + (" The counts are in " + journal_.path()));
    }
}

}  // namespace tallis::api
