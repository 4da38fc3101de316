#include "sources/perf/perf_session.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "sources/perf/places.hpp"

namespace tallis::sources::perf {
namespace {

constexpr core::Reason throttled{
    "overflows came so fast that the kernel stopped the counter for a while",
    "give a longer period, or raise kernel.perf_event_max_sample_rate"};

}  // namespace

PerfSession::PerfSession(std::vector<EncodedEvent> events, core::Target target)
    : FreeRunningSession{events.size()},
      events_{std::move(events)},
      target_{std::move(target)},
      plans_{plan_groups(events_, target_)} {
    for (const GroupPlan& plan : plans_) Group::require_fit(plan);
    if (plans_.size() == 1 && plans_[0].read_in_user_space) paged_.resize(events_.size());
}

void PerfSession::call_every(std::size_t event, std::uint64_t period,
                             const core::OverflowCallback& callback) {
    events_[event].period = period;
    plans_ = plan_groups(events_, target_);
    callbacks_.resize(events_.size());
    callbacks_[event] = callback;
}

void PerfSession::prepare() {
    // Inherited events wait for start, or they would follow threads made before it.
    if (!inherits(target_) && opener_ != core::this_thread()) open();
}

void PerfSession::begin_period() {
    if (target_.command && target_.command->profile != core::ProfileKind::none)
        sampler_ = std::make_unique<Sampler>(events_, *target_.command);
    // A new event is the one sure way to have a whole period before the first overflow.
    if (opener_ != core::this_thread() || inherits(target_) || !callbacks_.empty()) open();
    generation_ = core::fork_generation();
    if (!callbacks_.empty()) arm_overflows();
    for (const Group& group : groups_) {
        const GroupPlan& plan = group.plan();
        if (plan.runs_on || plan.members.front().attributes.enable_on_exec) continue;
        if (group.set_enabled(true)) continue;
        end_period();
        core::Refusal{Status::system, "the kernel's counter could not be started",
                      "do not close descriptors that the program did not open"}
            .raise();
    }
}

std::optional<core::Profile> PerfSession::take_profile() {
    const std::unique_ptr<Sampler> sampler = std::move(sampler_);
    return sampler ? std::optional{sampler->take_profile()} : std::nullopt;
}

core::FastReader* PerfSession::fast_reader() {
    return paged_.empty() ? nullptr : this;
}

void PerfSession::period_began() noexcept {
    // A counter with overflows may be throttled, which only `sample` tells.
    if (paged_.empty() || !callbacks_.empty() || !groups_[0].has_pages()) return;
    for (std::size_t event = 0; event < paged_.size(); ++event) {
        const std::optional<std::uint64_t> lead = lead_of(event);
        if (!lead) return;
        paged_[event] = {groups_[0].members()[event].page, *lead};
    }
    fast_thread_ = opener_;
}

bool PerfSession::read_fast(std::int64_t* values, const std::uint64_t* biases) noexcept {
    if (fast_thread_ != core::own_serial) return false;
    for (const PagedCounter& counter : paged_) {
        std::uint64_t count = 0;
        if (!read_from_page(*counter.page, count, read_counter_register)) return false;
        *values++ = static_cast<std::int64_t>(count + counter.lead + *biases++);
    }
    return true;
}

void PerfSession::end_period() noexcept {
    fast_thread_ = nobody;
    subscription_.reset();
    if (sampler_) sampler_->stop();
    // A forked child shares these events with its parent, who may still be counting.
    if (generation_ == core::fork_generation()) {
        for (const Group& group : groups_)
            if (!group.plan().runs_on) group.set_enabled(false);
    }
    if (inherits(target_)) groups_.clear();
}

void PerfSession::open() {
    opener_ = core::ThreadSerial::none;
    // A thread born while we open may or may not have inherited, so only a quiet pass is right.
    constexpr int attempts = 100;
    Places places{target_};
    for (int attempt = 0; attempt < attempts; ++attempt) {
        open_in(places.all());
        const Places before = std::exchange(places, Places{target_, &places});
        if (!before.includes(places)) continue;
        opener_ = core::this_thread();
        return;
    }
    groups_.clear();
    core::Refusal{Status::system, "threads keep starting faster than they can be attached to",
                  "start the set before them, or at a quieter moment"}
        .raise();
}

void PerfSession::open_in(const std::vector<Place>& places) {
    groups_.clear();
    std::vector<Group> groups;
    for (const GroupPlan& plan : plans_) {
        const std::vector<Place> own_places =
            plan.kind == Kind::machine ? machine_places(plan.cpus, target_) : std::vector<Place>{};
        std::size_t ended = 0;
        for (const Place& place : plan.kind == Kind::machine ? own_places : places) {
            if (!covers(plan.cpus, place.cpu)) continue;
            if (std::optional<Group> group = Group::open(plan, place))
                groups.push_back(std::move(*group));
            else if (++ended == places.size() || !target_.attachment.threads.empty())
                explain_failure(ESRCH, plan.members[0].attributes, place, {}).raise();
        }
    }
    for (const Group& group : groups)
        if (group.plan().runs_on) group.set_enabled(true);
    groups_ = std::move(groups);
}

void PerfSession::arm_overflows() {
    for (const Group& group : groups_) {
        for (const Group::Opened& member : group.members())
            if (callbacks_[member.event]) signal_overflows(member.descriptor);
    }
    throttled_ = false;
    subscription_.emplace(static_cast<OverflowListener&>(*this));
}

void PerfSession::set_pmu_enabled(bool enabled) const noexcept {
    for (const Group& group : groups_)
        if (group.plan().kind == Kind::core) group.set_enabled(enabled);
}

void PerfSession::on_signal(ucontext_t& context) noexcept {
    set_pmu_enabled(false);
    for (const Group& group : groups_) {
        for (const Group::Opened& member : group.members()) {
            const core::OverflowCallback& callback = callbacks_[member.event];
            if (!callback) continue;
            const Overflows overflows = take_overflows(*member.mapping.page());
            if (overflows.throttled) throttled_ = true;
            // A handler may stop its own set.
            for (std::uint64_t call = 0; call < overflows.count && subscription_; ++call)
                callback(next_instruction(context), &context);
        }
    }
    if (subscription_) set_pmu_enabled(true);
}

void PerfSession::sample(std::span<core::Sample> now) noexcept {
    std::fill(now.begin(), now.end(), core::Sample{});
    const bool in_counted_thread = opener_ == core::this_thread();
    // The PMU's groups are the last, and are read first, to see the least of the others' reading.
    for (std::size_t left = groups_.size(); left > 0; --left)
        groups_[left - 1].add_to(now, in_counted_thread);
    if (!throttled_) return;
    for (const Group& group : groups_) {
        if (group.plan().runs_on) continue;
        for (const Group::Opened& member : group.members()) now[member.event].missed = &throttled;
    }
}

}  // namespace tallis::sources::perf
