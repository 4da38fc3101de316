#include "translator/runtime/overflow.hpp"

#include <algorithm>
#include <cerrno>
#include <limits>
#include <mutex>
#include <span>

#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"

namespace tallis::translator {
namespace {

constexpr std::int64_t full_tank = std::int64_t{1} << 55U;  // the guard tests the top byte

std::int64_t remaining(const Thread& thread, const Watch& watch) {
    return static_cast<std::int64_t>(watch.due -
                                     thread.lanes[process().plan().lane_of(watch.event)]);
}

// A modelled event is known only when the trace is read, so that is done sooner as one falls due.
void shorten_trace(Thread& thread) {
    constexpr std::int64_t fewest_steps = 32;
    constexpr std::int64_t events_in_step = 4;  // seldom more, over many steps
    std::int64_t steps = full_tank;
    for (const Watch& watch : std::span{thread.watches}.first(thread.watch_count)) {
        if (modelled_events.contains(watch.event))
            steps = std::min(steps, remaining(thread, watch) / events_in_step);
    }
    if (steps == full_tank) return;
    const std::lock_guard guard{process().lock()};
    if ((thread.attention & attention::changes) == 0)
        restart_trace(thread, to_word(std::max(steps, fewest_steps)));
}

// On the program's stack, just below a frame that unwinders take for a signal's.
void run_handler(Thread& thread) {
    const int saved_error = errno;
    const Watch& watch = thread.overflowing;
    watch.handler(watch.event, reinterpret_cast<ucontext_t*>(&thread.overflow_frame->context),
                  watch.user_data);
    errno = saved_error;
    tallis_return_to_runtime();
}

void call_handler(Thread& thread, const Watch& watch) {
    SignalFrame frame = frame_for(thread.context, 0, thread.program_stack);
    frame.return_address = address_of(tallis_signal_return);
    thread.overflow_frame = push_frame(frame, vector_state_of(frame), nullptr);
    if (thread.overflow_frame == nullptr)
        die("the program's stack has no room for an overflow handler");
    thread.overflowing = watch;
    publish(thread);
    thread.mode = Mode::library;
    tallis_call_natively(thread.overflow_frame, thread.context.fs, run_handler, thread);
    thread.mode = Mode::translated;
    thread.overflow_frame = nullptr;
}

}  // namespace

bool is_overflow_due(const Thread& thread) {
    return std::ranges::any_of(std::span{thread.watches}.first(thread.watch_count),
                               [&](const Watch& watch) { return remaining(thread, watch) <= 0; });
}

void call_overflow_handlers(Thread& thread) {
    thread.fuel = full_tank;
    // A handler may start or stop measurements, so the search begins again after each.
    for (unsigned index = 0; index < thread.watch_count;) {
        Watch& watch = thread.watches[index++];
        const std::int64_t left = remaining(thread, watch);
        if (exact_events.contains(watch.event)) thread.fuel = std::min(thread.fuel, left - 1);
        if (left > 0) continue;
        watch.due += watch.period;
        call_handler(thread, watch);
        thread.fuel = full_tank;
        index = 0;
    }
    if (thread.watch_count != 0) shorten_trace(thread);
}

}  // namespace tallis::translator
