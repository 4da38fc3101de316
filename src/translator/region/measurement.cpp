#include "translator/measurement.hpp"

#include <algorithm>
#include <mutex>

#include "translator/region/invitation.hpp"
#include "translator/region/own_thread.hpp"
#include "translator/region/start_up.hpp"
#include "translator/runtime/process.hpp"

namespace tallis::translator {
namespace {

// Runs `work` while `thread` is out of the cache. That is free for the calling thread itself.
template <typename Work>
void with_thread_held(Thread& thread, Work work) {
    if (&thread == own_thread()) {
        work();
        return;
    }
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    process().threads().hold([&](const Thread& other) { return &other == &thread; });
    work();
}

auto adder(Counts& totals) {
    return [&totals](Event event, std::uint64_t value) { totals[event] += value; };
}

auto subtracter(Counts& totals) {
    return [&totals](Event event, std::uint64_t value) { totals[event] -= value; };
}

}  // namespace

Measurement::Measurement(EventMask events, Scope scope, const models::Geometry& geometry)
    : events_{events}, scope_{scope}, geometry_{geometry} {}

Measurement::~Measurement() {
    stop();
    close_group();
    if (is_prepared_) change_modellers(events_, -1);
    if (!overflowing_.empty()) change_watchers(-1);
}

void Measurement::call_every(Event event, std::uint64_t period, OverflowHandler handler,
                             void* user_data) {
    const bool was_watching = !overflowing_.empty();
    overflows_[event] = {period, handler, user_data, period};
    overflowing_ = overflowing_ - EventMask{event};
    if (period != 0 && handler != nullptr) overflowing_.add(event);
    change_watchers(int{!overflowing_.empty()} - int{was_watching});
}

Problem Measurement::prepare() {
    if (const Problem problem = start_translator(); problem != Problem::none) return problem;
    const Thread* thread = own_thread();
    if (thread == nullptr) return Problem::out_of_memory;
    if (!overflowing_.empty() &&
        thread->watch_count + overflowing_.size() > thread->watches.size()) {
        return Problem::too_many_measurements;
    }
    if (!std::exchange(is_prepared_, true) && !(events_ & modelled_events).empty()) {
        process().geometry = geometry_;
        change_modellers(events_, 1);
    }
    const std::uint64_t demands_now = demands;
    plan_for(events_ | overflowing_, overflowing_);
    if (scope_ != Scope::thread) return open_ledger();
    if (overflowing_.empty() && sees_every_change()) planned_for_ = demands_now;
    return Problem::none;
}

// The child of a fork has a copy of this object, and the group is still the parent's.
bool Measurement::owns_group() const {
    return group_owner_ != 0 && group_owner_ == process().id();
}

// Returns whether this measurement has a group, which nobody else can now close.
bool Measurement::unpark_group() {
    const Ledger::Ticket ticket = std::exchange(ticket_, 0);
    if (owns_group() && (ticket == 0 || process().ledger()->unpark_group(group_, ticket)))
        return true;
    group_owner_ = 0;
    return false;
}

Problem Measurement::enter_group() {
    Ledger& ledger = *process().ledger();
    ledger.set_geometry(process().geometry);
    Invitees invitees = Invitees::former_members;
    if (!unpark_group()) {
        if (ledger.open_groups() == ~GroupSet{0}) ledger.close_deserted_groups(has_former_members);
        const std::optional<unsigned> group = ledger.open_group(events_);
        if (!group) return Problem::too_many_groups;
        group_ = *group;
        group_owner_ = process().id();
        invitees = Invitees::caller;
    }
    const Problem problem =
        invite_threads(group_, scope_ == Scope::process ? Invitees::everyone : invitees);
    if (problem != Problem::none) leave_group(thread_data.thread);
    return problem;
}

// Other processes could not be brought back into translation, so they stay in the group.
void Measurement::leave_group(const Thread* starter) {
    if (!owns_group()) return;
    const bool awaits_threads = dismiss_threads(group_, starter, scope_ == Scope::descendants);
    Ledger& ledger = *process().ledger();
    if (!awaits_threads && !ledger.has_members(group_)) return close_group();
    ticket_ = ledger.park_group(group_, awaits_threads);
}

void Measurement::close_group() {
    if (group_owner_ == 0) return;
    notice_native_fork();
    if (unpark_group()) process().ledger()->close_group(group_);
    group_owner_ = 0;
}

void Measurement::add_watches(Thread& thread) {
    for (const Event event : overflowing_) {
        const auto& [period, handler, user_data, left] = overflows_[event];
        const std::uint64_t now = thread.lanes[process().plan().lane_of(event)];
        thread.watches[thread.watch_count++] = {this,       event,   period,
                                                now + left, handler, user_data};
    }
    thread.attention |= attention::changes;
}

void Measurement::remove_watches(Thread& thread) {
    const std::span watches = std::span{thread.watches}.first(thread.watch_count);
    for (const Watch& watch : watches) {
        if (watch.owner != this) continue;
        overflows_[watch.event].left =
            watch.due - thread.lanes[process().plan().lane_of(watch.event)];
    }
    const auto kept_end = std::remove_if(watches.begin(), watches.end(),
                                         [&](const Watch& watch) { return watch.owner == this; });
    thread.watch_count = static_cast<unsigned>(kept_end - watches.begin());
}

template <typename Visitor>
[[gnu::always_inline]] inline Measurement::Sample Measurement::sample_thread(Visitor visit) const {
    const Plan& plan = process().plan();
    const Thread& thread = *thread_;
    for (const Event event : events_) visit(event, thread.lanes[plan.lane_of(event)]);
    return {thread.problem_count, thread.problem,
            thread.serial == thread_serial_ ? Problem::none : Problem::unreachable_thread};
}

template <typename Visitor>
Measurement::Sample Measurement::sample(Visitor visit) {
    if (scope_ != Scope::thread) {
        own_thread();
        const Ledger::Sum sum = process().ledger()->sum(group_, events_);
        for (const Event event : events_) visit(event, sum.counts[event]);
        return {sum.problem_count, sum.problem, sum.gap};
    }
    Sample found;
    with_thread_held(*thread_, [&] { found = sample_thread(visit); });
    return found;
}

inline bool Measurement::is_of_calling_thread() const {
    return scope_ == Scope::thread && thread_ == own_thread_if_settled() &&
           thread_->serial == thread_serial_;
}

Problem Measurement::start() {
    Thread* thread = own_thread_if_settled();
    if (thread == nullptr || thread_ != nullptr || planned_for_ != demands) return start_slowly();
    thread->regions.add_own(1);
    begin_period(*thread);
    problems_seen_ = sample_thread(subtracter(totals_)).problem_count;
    return Problem::none;
}

Problem Measurement::start_slowly() {
    if (thread_ != nullptr) return Problem::none;
    if (const Problem problem = prepare(); problem != Problem::none) return problem;
    catch_up();
    Thread& thread = *thread_data.thread;
    if (scope_ == Scope::thread) {
        thread.regions.add_own(1);
    } else if (const Problem problem = enter_group(); problem != Problem::none) {
        return problem;
    }
    begin_period(thread);
    if (!overflowing_.empty()) add_watches(thread);
    if (scope_ == Scope::thread)
        problems_seen_ = sample(subtracter(totals_)).problem_count;
    else
        take_opening_sum();
    return Problem::none;
}

// What a member has not published by now would later pass for this period's work.
void Measurement::take_opening_sum() {
    const Ledger::Sum sum = process().ledger()->opening_sum(group_, events_);
    for (const Event event : events_) totals_[event] -= sum.counts[event];
    problems_seen_ = sum.problem_count;
    if (sum.gap != Problem::none)
        problem_ = sum.gap == Problem::still_running ? Problem::stopped_at_start : sum.gap;
}

void Measurement::begin_period(Thread& thread) {
    thread_ = &thread;
    thread_serial_ = thread.serial;
}

Problem Measurement::problem_in(const Sample& sample) {
    if (std::exchange(problems_seen_, sample.problem_count) != sample.problem_count) {
        problem_ = sample.problem;
    }
    return sample.gap != Problem::none ? sample.gap : problem_;
}

Problem Measurement::read(Counts& totals) {
    if (thread_ == nullptr) {
        for (const Event event : events_) totals[event] = totals_[event];
        return problem_;
    }
    return problem_in(
        sample([&](Event event, std::uint64_t value) { totals[event] = totals_[event] + value; }));
}

bool Measurement::read_fast(std::span<const Event> events, std::int64_t* values,
                            const std::uint64_t* biases) {
    if (problem_ != Problem::none) return false;
    if (thread_ == nullptr) {
        for (const Event event : events)
            *values++ = static_cast<std::int64_t>(totals_[event] + *biases++);
        return true;
    }
    if (!is_of_calling_thread() || thread_->problem_count != problems_seen_) return false;
    const Plan& plan = process().plan();
    for (const Event event : events) {
        *values++ = static_cast<std::int64_t>(totals_[event] + *biases++ +
                                              thread_->lanes[plan.lane_of(event)]);
    }
    return true;
}

void Measurement::forget_problems() {
    if (thread_ != nullptr) problem_in(sample([](Event, std::uint64_t) {}));
    problem_ = Problem::none;
}

void Measurement::stop() {
    if (thread_ == nullptr) return;
    if (!is_of_calling_thread() || !overflowing_.empty()) return stop_slowly();
    problem_ = problem_in(sample_thread(adder(totals_)));
    std::exchange(thread_, nullptr)->regions.add_own(-1);
}

void Measurement::stop_slowly() {
    problem_ = problem_in(sample(adder(totals_)));
    Thread& thread = *std::exchange(thread_, nullptr);
    with_thread_held(thread, [&] {
        if (thread.serial != thread_serial_) return;
        if (scope_ == Scope::thread) thread.regions.stop_from_any_thread();
        remove_watches(thread);
    });
    if (scope_ != Scope::thread) leave_group(thread.serial == thread_serial_ ? &thread : nullptr);
}

}  // namespace tallis::translator
