// The event sets behind one `tallis stat`: one, or one for each CPU or cgroup.
#pragma once

#include <chrono>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "cli/subcommands.hpp"
#include "core/event_set.hpp"
#include "report/metric_groups.hpp"
#include "report/summary.hpp"

namespace tallis::cli {

// Members may throw Error.
class Counting {
public:
    Counting(const StatOptions& options, std::span<const report::MetricFormula> metrics);

    // That which a command is executed through.
    [[nodiscard]] const core::EventSet& first() const { return parts_.front().events; }
    [[nodiscard]] core::EventSet& first() { return parts_.front().events; }
    // What is counted, for a heading; empty if it is the command.
    [[nodiscard]] const std::string& subject() const { return subject_; }
    // True once every attached thread and process has ended; never for CPUs.
    [[nodiscard]] bool has_ended() const;

    // From zero, each time.
    void start();
    void stop();
    // Adds the counts to the summary as one run, and zeroes them at the same instant.
    void move_to(report::Summary& summary, std::chrono::nanoseconds elapsed);

private:
    struct Part {
        Part(report::Label own_label, const core::SetOptions& options);
        report::Label label;
        core::EventSet events;
    };

    std::deque<Part> parts_;
    std::size_t cpus_apart_ = 1;  // consecutive parts that differ only in their CPU
    std::string subject_;
    bool has_run_ = false;
};

}  // namespace tallis::cli
