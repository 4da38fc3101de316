// A session over counters that keep running: start and stop are differences of readings.
#pragma once

#include <bitset>
#include <vector>

#include "core/source.hpp"

namespace tallis::core {

class FreeRunningSession : public Session {
public:
    explicit FreeRunningSession(std::size_t events) : totals_(events), edge_(events) {}

    void start() final;
    void stop() noexcept final;
    void read(std::span<Sample> totals) noexcept final;
    void forget_misses() noexcept final;

protected:
    // Its value is the latest sample's, or once stopped the last one's.
    void make_instant(std::size_t event);

    // What turns a counter's value into its total, while a period runs; empty if that is
    // incomplete.
    [[nodiscard]] std::optional<std::uint64_t> lead_of(std::size_t event) const {
        if (totals_[event].missed != nullptr || edge_[event].missed != nullptr) return std::nullopt;
        return totals_[event].count - edge_[event].count;
    }

private:
    // Called just before a period's first sample, and just after its last.
    virtual void begin_period() = 0;
    virtual void period_began() noexcept {}  // just after the first
    virtual void end_period() noexcept {}
    virtual void forget_own_misses() noexcept {}  // if `sample` remembers any
    // The counters' values now, from any origin that stays the same within a period.
    virtual void sample(std::span<Sample> now) noexcept = 0;

    std::vector<Sample> totals_;  // of the finished periods
    std::vector<Sample> edge_;    // at the start of the running period
    std::bitset<most_counters> instant_;
    bool running_ = false;
};

}  // namespace tallis::core
