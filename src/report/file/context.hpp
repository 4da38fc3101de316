// Where and when a recording is made, and the labels of its events.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/event_set.hpp"
#include "report/file/recording.hpp"

namespace tallis::report {

// It tells a run that has nothing in any region from one whose regions were lost.
inline constexpr const char* no_region_note =
    "the command began no region. Fix: mark one with tallis::Region, and let the program keep the "
    "TALLIS_ variables of its environment.";

using Moment = std::chrono::sys_time<std::chrono::microseconds>;

// In ISO 8601, and fine enough to tell which of two quick runs is the later.
std::string time_now();
Moment moment_of(const std::string& time);
std::string to_the_second(const std::string& time);
// As far as the file tells; failing that, its start.
Moment end_of(const Recording& recording);

Machine this_machine();
// With all that is known before anything is counted.
Recording begin_recording(std::vector<std::string> command);

// Without a total.
Event label_of(const core::Result& result);
// Makes `event` true of its own values and of those of `other`.
void widen_label(Event& event, const Event& other);
// Adds one run's totals, and the run.
void add_run(Recording& recording, std::span<const core::Result> results, const Run& run);
// Some regions are left out, so that sums over threads and processes are only parts.
void spoil_regions(Recording& recording, const std::string& note);
// Unless it is there already.
void add_note(Recording& recording, const std::string& note);

}  // namespace tallis::report
