// Delivers the overflows of a thread's own events to it, as a signal.
#pragma once

#include <linux/perf_event.h>
#include <ucontext.h>

#include <csignal>
#include <cstdint>

#include "core/descriptor.hpp"

namespace tallis::sources::perf {

// The kernel never sends it, so programs leave it alone. Unlike a real-time signal it has no queue
// to fill while it is blocked; the event's ring says how many overflows one delivery stands for.
inline constexpr int overflow_signal = SIGSTKFLT;

class OverflowListener {
public:
    // In the signal's handler. Any of the thread's listeners may be the one that it is for.
    virtual void on_signal(ucontext_t& context) noexcept = 0;

protected:
    ~OverflowListener() = default;
};

// While one exists, its listener hears the signals of the thread that made it.
class Subscription {
public:
    // Throws Error.
    explicit Subscription(OverflowListener& listener);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    // In any thread; it waits for a call that is under way in another.
    ~Subscription();

    struct Slot;

private:
    Slot* slot_;
};

// Sends the event's overflows to the calling thread. Throws Error.
void signal_overflows(const core::Descriptor& event);

struct Overflows {
    std::uint64_t count = 0;
    bool throttled = false;  // the kernel stopped the counter for a while, to shed interrupts
};
// Empties the ring that follows the page.
Overflows take_overflows(perf_event_mmap_page& page) noexcept;

void* next_instruction(const ucontext_t& context) noexcept;

}  // namespace tallis::sources::perf
