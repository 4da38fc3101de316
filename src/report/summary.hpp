// The counts of one or more runs of a command, reduced to the rows that every format shows.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/event_set.hpp"
#include "report/file/recording.hpp"
#include "report/state.hpp"

namespace tallis::report {

// A running mean. Its 64-bit significand keeps every count exact.
class Mean {
public:
    void add(long double sample);

    [[nodiscard]] long double value() const { return mean_; }
    // The standard error of the mean, as a percentage of it, which is what perf calls variance.
    [[nodiscard]] double error_percent() const;

private:
    std::uint64_t samples_ = 0;
    long double mean_ = 0;
    long double squares_ = 0;
};

struct Metric {
    double value = 0;
    std::string unit;
};

// The part of the machine that a row is for, where a summary has several.
struct Label {
    int cpu = -1;
    std::string cgroup;
    bool operator==(const Label&) const = default;
};

struct Row {
    Label label;
    std::string thread;  // `name-id`; empty for a total
    std::string event;
    std::string unit;  // as perf shows it: its two clocks are in msec
    State state = State::counted;
    std::string note;  // unless counted: the cause and the fix
    Origin origin = Origin::exact;
    bool perturbed = false;
    Mean value;
    Mean running_ns;
    Mean coverage;
    std::optional<Metric> metric;

    // In `unit`, without separators; decimals only for msec.
    [[nodiscard]] std::string number() const;
    // In the event's own unit, which for a clock is ns.
    [[nodiscard]] double in_base_unit() const;
};

// A metric of a group.
struct MetricRow {
    Label label;
    std::string name;
    State state = State::counted;
    std::string note;  // unless counted: what it lacks
    Origin origin = Origin::exact;
    double value = 0;
};

struct Summary {
    std::string command;
    std::string subject;       // what was counted, if not the command
    std::optional<Rank> rank;  // in a job of several
    bool per_cgroup = false;
    std::optional<std::chrono::nanoseconds> time;  // at the end of its interval, if it is one
    bool per_thread = false;
    bool repeated = false;  // several runs were asked for, however many took place
    std::uint64_t runs = 0;
    Mean seconds;
    bool translated = false;
    std::vector<Row> totals;
    std::vector<Row> threads;
    std::vector<MetricRow> metrics;

    // Every run has the same events. There is a label for each, or none.
    void add_run(std::span<const core::Result> results, std::chrono::nanoseconds elapsed,
                 std::span<const Label> labels = {});
    void add_thread(const core::ThreadResults& thread, std::chrono::nanoseconds elapsed);
    // Marks every count as incomplete, for this cause and fix.
    void withhold(const std::string& note);

    // The time on the wall clock, in seconds.
    [[nodiscard]] Row elapsed() const;
    // One line for each reason why some rows have no complete count.
    [[nodiscard]] std::vector<std::string> notes() const;
};

}  // namespace tallis::report
