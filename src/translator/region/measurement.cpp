#include "translator/measurement.hpp"

#include <sched.h>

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

// Far cheaper than listing the threads: this call does nothing, and fails if there is another.
bool is_only_thread() {
    return kernel(SYS_unshare, CLONE_THREAD) == 0;
}

}  // namespace

Measurement::Measurement(EventMask events, Scope scope, const models::Geometry& geometry)
    : events_{events}, scope_{scope}, geometry_{geometry} {}

Measurement::~Measurement() {
    stop();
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
    plan_for(events_ | overflowing_, overflowing_);
    return scope_ == Scope::thread ? Problem::none : open_ledger();
}

Problem Measurement::open_group(Thread& thread) {
    process().ledger()->set_geometry(process().geometry);
    const std::optional<unsigned> group = process().ledger()->open_group(events_);
    if (!group) return Problem::too_many_measurements;
    group_ = *group;
    if (scope_ == Scope::process && !is_only_thread()) {
        const Problem problem = invite_all_threads(group_);
        if (problem != Problem::none) close_group();
        return problem;
    }
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    join_group(thread, group_);
    return Problem::none;
}

void Measurement::close_group() const {
    // The child of a fork has a copy of this object, and the group is still the parent's.
    if (group_owner_ != process().id()) return;
    process().ledger()->close_group(group_);
    const SignalsBlocked blocked;
    const std::lock_guard guard{process().lock()};
    process().threads().hold([](const Thread& thread) { return !is_counted(thread); });
}

Problem Measurement::start() {
    if (thread_ != nullptr) return Problem::none;
    if (const Problem problem = prepare(); problem != Problem::none) return problem;
    catch_up();
    Thread& thread = *thread_data.thread;
    if (scope_ == Scope::thread) {
        ++thread.regions;
    } else {
        group_owner_ = process().id();
        if (const Problem problem = open_group(thread); problem != Problem::none) return problem;
    }
    thread_ = &thread;
    thread_serial_ = thread.serial;
    for (const Event event : overflowing_) {
        const auto& [period, handler, user_data, left] = overflows_[event];
        const std::uint64_t now = thread.lanes[process().plan().lane_of(event)];
        thread.watches[thread.watch_count++] = {this,       event,   period,
                                                now + left, handler, user_data};
        thread.attention |= attention::changes;
    }
    const Sample first = sample([&](Event event, std::uint64_t value) { totals_[event] -= value; });
    problems_seen_ = first.problem_count;
    return Problem::none;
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
    with_thread_held(*thread_, [&] {
        const Plan& plan = process().plan();
        for (const Event event : events_) visit(event, thread_->lanes[plan.lane_of(event)]);
        found = {thread_->problem_count, thread_->problem,
                 thread_->serial == thread_serial_ ? Problem::none : Problem::unreachable_thread};
    });
    return found;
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

void Measurement::forget_problems() {
    if (thread_ != nullptr) problem_in(sample([](Event, std::uint64_t) {}));
    problem_ = Problem::none;
}

void Measurement::stop() {
    if (thread_ == nullptr) return;
    problem_ =
        problem_in(sample([&](Event event, std::uint64_t value) { totals_[event] += value; }));
    Thread& thread = *std::exchange(thread_, nullptr);
    with_thread_held(thread, [&] {
        if (thread.serial != thread_serial_) return;
        if (scope_ == Scope::thread) --thread.regions;
        const std::span watches = std::span{thread.watches}.first(thread.watch_count);
        for (const Watch& watch : watches) {
            if (watch.owner != this) continue;
            overflows_[watch.event].left =
                watch.due - thread.lanes[process().plan().lane_of(watch.event)];
        }
        const auto kept_end =
            std::remove_if(watches.begin(), watches.end(),
                           [&](const Watch& watch) { return watch.owner == this; });
        thread.watch_count = static_cast<unsigned>(kept_end - watches.begin());
    });
    if (scope_ != Scope::thread) close_group();
}

}  // namespace tallis::translator
