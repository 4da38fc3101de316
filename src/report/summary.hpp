// The counts of one or more runs of a command, reduced to the rows that every format shows.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/event_set.hpp"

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

enum class State : std::uint8_t { counted, incomplete, unsupported };

struct Metric {
    double value = 0;
    std::string unit;
};

struct Row {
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
};

struct Summary {
    std::string command;
    bool per_thread = false;
    bool repeated = false;  // several runs were asked for, however many took place
    std::uint64_t runs = 0;
    Mean seconds;
    bool translated = false;
    std::vector<Row> totals;
    std::vector<Row> threads;

    // Every run has the same events.
    void add_run(std::span<const core::Result> results, std::chrono::nanoseconds elapsed);
    void add_thread(const core::ThreadResults& thread, std::chrono::nanoseconds elapsed);

    // One line for each reason why some rows have no complete count.
    [[nodiscard]] std::vector<std::string> notes() const;
};

}  // namespace tallis::report
