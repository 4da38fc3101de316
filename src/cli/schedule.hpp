// When a run's delay, intervals and timeout fall due.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "cli/command.hpp"
#include "cli/subcommands.hpp"

namespace tallis::cli {

enum class Alarm : std::uint8_t { none, delay, interval, timeout };

class Schedule {
public:
    Schedule(const StatOptions& options, Clock::time_point began)
        : period_{options.interval_ms},
          polls_{options.command.empty() && (options.processes || options.threads)} {
        const Clock::time_point counting = began + Milliseconds{options.delay_ms};
        if (options.delay_ms != 0) delay_ = counting;
        if (options.interval_ms != 0) interval_ = counting + period_;
        if (options.timeout_ms != 0) timeout_ = counting + Milliseconds{options.timeout_ms};
    }

    [[nodiscard]] bool is_delaying() const { return delay_ != never; }
    [[nodiscard]] bool has_timed_out() const { return timed_out_; }

    [[nodiscard]] std::optional<Clock::time_point> next() const {
        // Nothing signals the end of a process that is not our child.
        const Clock::time_point poll = polls_ ? Clock::now() + Milliseconds{10} : never;
        const Clock::time_point first = std::min({delay_, interval_, timeout_, poll});
        return first != never ? std::optional{first} : std::nullopt;
    }

    Alarm take(Clock::time_point now) {
        if (now >= delay_) {
            delay_ = never;
            return Alarm::delay;
        }
        if (now >= timeout_) {
            timeout_ = never;
            timed_out_ = true;
            return Alarm::timeout;
        }
        if (now < interval_) return Alarm::none;
        // A late interval neither shifts the later ones nor sets off a burst of them.
        interval_ += period_ * ((now - interval_) / period_ + 1);
        return Alarm::interval;
    }

private:
    using Milliseconds = std::chrono::milliseconds;
    static constexpr Clock::time_point never = Clock::time_point::max();

    Milliseconds period_;
    bool polls_;
    Clock::time_point delay_ = never;
    Clock::time_point interval_ = never;
    Clock::time_point timeout_ = never;
    bool timed_out_ = false;
};

}  // namespace tallis::cli
