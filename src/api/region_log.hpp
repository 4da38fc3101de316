// What a process's regions count, and where the counts go.
#pragma once

#include <ctime>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/event_set.hpp"
#include "report/file/journal.hpp"

namespace tallis::api {

// Taken from the environment once, so that a forked child and a change of folder keep them.
struct RegionSettings {
    // Empty unless regions are to be counted.
    static std::optional<RegionSettings> from_environment();

    std::string events;
    std::string journals;  // the command's folder, if it runs this process
    std::string output;
    std::string folder;
    std::vector<std::string> command;
};

// Any thread may call it. Members may throw Error.
class RegionLog {
public:
    struct Added {
        report::JournalRegion* region;
        report::Index index;
    };

    RegionLog(RegionSettings settings, bool is_forked);

    [[nodiscard]] const RegionSettings& settings() const { return settings_; }
    [[nodiscard]] bool is_forked() const { return is_forked_; }

    // Each thread does so before its first region, and again whenever its labels may have changed.
    void label(const core::EventSet& events);
    void note(const std::string& text, bool loses_counts = false);
    Added add_region(report::Index parent, std::string_view name);

    // Turns the journal into a result file, unless the command will.
    void finish();

private:
    [[nodiscard]] std::string free_output() const;

    const RegionSettings settings_;
    const bool is_forked_;
    std::string output_;
    timespec began_{};

    std::mutex lock_;
    report::Recording recording_;
    std::string first_loss_;
    report::Journal journal_;
};

// A line on stderr, past the program's buffers and I/O hooks.
void warn(std::string_view message);

}  // namespace tallis::api
