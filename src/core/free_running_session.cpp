#include "core/free_running_session.hpp"

#include <algorithm>
#include <array>

namespace tallis::core {

void FreeRunningSession::make_instant(std::size_t event) {
    static constexpr Reason never_sampled{"it has no value before the set first starts",
                                          "start the set"};
    instant_[event] = true;
    totals_[event].missed = &never_sampled;
}

void FreeRunningSession::start() {
    begin_period();
    sample(edge_);
    running_ = true;
    period_began();
}

void FreeRunningSession::stop() noexcept {
    std::array<Sample, most_counters> scratch;
    const std::span now{scratch.data(), totals_.size()};
    read(now);
    std::copy(now.begin(), now.end(), totals_.begin());
    running_ = false;
    end_period();
}

void FreeRunningSession::read(std::span<Sample> totals) noexcept {
    if (!running_) {
        std::copy(totals_.begin(), totals_.end(), totals.begin());
        return;
    }
    sample(totals);
    for (std::size_t index = 0; index < totals.size(); ++index) {
        if (instant_[index]) continue;
        const Sample now = totals[index];
        const Sample& edge = edge_[index];
        Sample& total = totals[index] = totals_[index];
        if (now.missed != nullptr || edge.missed != nullptr) {
            total.missed = now.missed != nullptr ? now.missed : edge.missed;
            continue;
        }
        total.count += now.count - edge.count;
        total.enabled_ns += now.enabled_ns - edge.enabled_ns;
        total.running_ns += now.running_ns - edge.running_ns;
    }
}

void FreeRunningSession::forget_misses() noexcept {
    forget_own_misses();
    // Whatever the period's first sample lacked cancels out of a difference.
    for (std::size_t index = 0; index < totals_.size(); ++index)
        if (!instant_[index]) totals_[index].missed = edge_[index].missed = nullptr;
}

}  // namespace tallis::core
