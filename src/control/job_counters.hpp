// The counters of a named job, as its controllers see them.
//
// The set beneath never stops, since it would lose track of the threads and processes that begin
// meanwhile. Starting and stopping are differences between its readings.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "control/messages.hpp"
#include "core/event_set.hpp"

namespace tallis::control {

class JobCounters {
public:
    // `first` has just started, and its command, if it has one, has not. It must outlive this.
    JobCounters(const core::Catalogue& catalogue, core::EventSet& first, std::string subject,
                bool paused);

    // Throws Error, and then nothing has changed.
    Reply answer(const Request& request);

    [[nodiscard]] bool is_destroyed() const { return events_ == nullptr; }
    [[nodiscard]] bool has_first_events() const { return !is_reprogrammed_; }
    // Stops them for good, and returns what they hold.
    Reply finish();

private:
    using Clock = std::chrono::steady_clock;

    void program(const Request& request);
    void start();
    void stop();
    void reset();
    void release();
    [[nodiscard]] Reply read() const;

    const core::Catalogue& catalogue_;
    core::SetOptions later_options_;
    std::unique_ptr<core::EventSet> later_;
    core::EventSet* events_;  // the first set, or the later one
    bool is_reprogrammed_ = false;

    Reply held_;  // with the sums of the finished periods
    Clock::time_point started_;
};

}  // namespace tallis::control
