// Counts perf events: opens their groups in each of a target's places, and sums them.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "core/free_running_session.hpp"
#include "core/threads.hpp"
#include "sources/perf/group.hpp"
#include "sources/perf/overflow.hpp"
#include "sources/perf/plan.hpp"

namespace tallis::sources::perf {

class PerfSession final : public core::FreeRunningSession, private OverflowListener {
public:
    // Throws Error if the events cannot share the PMU on the target's terms.
    PerfSession(std::vector<EncodedEvent> events, core::Target target);

    void prepare() override;
    void call_every(std::size_t event, std::uint64_t period,
                    const core::OverflowCallback& callback) override;

private:
    void begin_period() override;
    void end_period() noexcept override;
    void sample(std::span<core::Sample> now) noexcept override;
    void on_signal(ucontext_t& context) noexcept override;

    void open();
    void open_in(const std::vector<Place>& places);
    void arm_overflows();
    void set_pmu_enabled(bool enabled) const noexcept;

    std::vector<EncodedEvent> events_;
    core::Target target_;
    std::vector<GroupPlan> plans_;
    std::vector<Group> groups_;
    core::ThreadSerial opener_ = core::ThreadSerial::none;
    core::ForkGeneration generation_{};

    std::vector<core::OverflowCallback> callbacks_;  // empty, or one for each event
    std::atomic<bool> throttled_{false};
    std::optional<Subscription> subscription_;  // the last member, so it ends first
};

}  // namespace tallis::sources::perf
