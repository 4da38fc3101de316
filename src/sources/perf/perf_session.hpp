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
#include "sources/perf/sampler.hpp"

namespace tallis::sources::perf {

class PerfSession final : public core::FreeRunningSession,
                          private core::FastReader,
                          private OverflowListener {
public:
    // Throws Error if the events cannot share the PMU on the target's terms.
    PerfSession(std::vector<EncodedEvent> events, core::Target target);

    void prepare() override;
    void call_every(std::size_t event, std::uint64_t period,
                    const core::OverflowCallback& callback) override;
    core::FastReader* fast_reader() override;
    std::optional<core::Profile> take_profile() override;

private:
    struct PagedCounter {
        const perf_event_mmap_page* page = nullptr;
        std::uint64_t lead = 0;
    };

    bool read_fast(std::int64_t* values, const std::uint64_t* biases) noexcept override;
    void period_began() noexcept override;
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
    std::unique_ptr<Sampler> sampler_;
    core::ThreadSerial opener_ = core::ThreadSerial::none;
    core::ForkGeneration generation_{};

    // The thread that may read every event from its page, while a period runs.
    static constexpr core::ThreadSerial nobody{UINT64_MAX};
    core::ThreadSerial fast_thread_ = nobody;
    std::vector<PagedCounter> paged_;

    std::vector<core::OverflowCallback> callbacks_;  // empty, or one for each event
    std::atomic<bool> throttled_{false};
    std::optional<Subscription> subscription_;  // the last member, so it ends first
};

}  // namespace tallis::sources::perf
