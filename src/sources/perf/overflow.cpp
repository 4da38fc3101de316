#include "sources/perf/overflow.hpp"

#include <fcntl.h>
#include <sched.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <string>
#include <system_error>

#include "core/refusal.hpp"
#include "core/threads.hpp"
#include "translator/library_call.hpp"

namespace tallis::sources::perf {

// Slots are reused and never freed, so the handler walks them without a lock.
struct Subscription::Slot {
    std::atomic<core::ThreadSerial> thread{core::ThreadSerial::none};  // none: the slot is free
    std::atomic<OverflowListener*> listener{nullptr};
    std::atomic<bool> in_call{false};
    pid_t process = 0;
    Slot* next = nullptr;
};

namespace {

using Slot = Subscription::Slot;

constinit std::atomic<Slot*> slots{nullptr};

// A gate, so that exact events in the same thread do not count its work.
TALLIS_GATE void handle_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
    TALLIS_LIBRARY_CALL;
    const int error = errno;
    const core::ThreadSerial self = core::this_thread();
    for (Slot* slot = slots; slot != nullptr; slot = slot->next) {
        if (slot->thread != self) continue;
        slot->in_call = true;
        OverflowListener* listener = slot->listener;
        if (listener != nullptr && slot->thread == self)
            listener->on_signal(*static_cast<ucontext_t*>(context));
        slot->in_call = false;
    }
    errno = error;
}

// It stays, since a signal may still be on its way when the last set has stopped.
void install_handler() {
    struct sigaction action {};
    sigaction(overflow_signal, nullptr, &action);
    if (action.sa_sigaction == handle_signal) return;
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
        core::Refusal{Status::conflict, "overflows come as SIGSTKFLT, which the program handles",
                      "give the program another signal"}
            .raise();
    }
    action = {};
    action.sa_sigaction = handle_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(overflow_signal, &action, nullptr);
}

Slot* take_slot() {
    for (Slot* slot = slots; slot != nullptr; slot = slot->next) {
        core::ThreadSerial nobody = core::ThreadSerial::none;
        if (slot->thread.compare_exchange_strong(nobody, core::this_thread())) return slot;
    }
    auto* slot = new Slot{.thread = core::this_thread(), .next = slots};
    while (!slots.compare_exchange_weak(slot->next, slot)) {
    }
    return slot;
}

}  // namespace

Subscription::Subscription(OverflowListener& listener) {
    install_handler();
    slot_ = take_slot();
    slot_->process = getpid();
    slot_->listener = &listener;
}

Subscription::~Subscription() {
    slot_->listener = nullptr;
    while (slot_->in_call && slot_->thread != core::this_thread() && slot_->process == getpid())
        sched_yield();
    slot_->thread = core::ThreadSerial::none;
}

void signal_overflows(const core::Descriptor& event) {
    const f_owner_ex owner{F_OWNER_TID, gettid()};
    if (fcntl(event.number(), F_SETOWN_EX, &owner) == 0 &&
        fcntl(event.number(), F_SETSIG, overflow_signal) == 0 &&
        fcntl(event.number(), F_SETFL, O_ASYNC) == 0)
        return;
    core::Refusal{Status::system,
                  "cannot arrange the overflow signal: " + std::generic_category().message(errno),
                  "allow fcntl in the sandbox"}
        .raise();
}

Overflows take_overflows(perf_event_mmap_page& page) noexcept {
    const char* ring = reinterpret_cast<const char*>(&page) + page.data_offset;
    // Records are whole words, so a word never wraps around the ring's end.
    const auto load = [&](std::uint64_t position, auto& word) {
        std::memcpy(&word, ring + position % page.data_size, sizeof word);
    };
    Overflows overflows;
    const std::uint64_t head = std::atomic_ref{page.data_head}.load(std::memory_order_acquire);
    perf_event_header header{};
    for (std::uint64_t tail = page.data_tail; tail < head; tail += header.size) {
        load(tail, header);
        std::uint64_t count = header.type == PERF_RECORD_SAMPLE ? 1 : 0;
        if (header.type == PERF_RECORD_LOST) load(tail + 2 * sizeof count, count);
        overflows.count += count;
        overflows.throttled = overflows.throttled || header.type == PERF_RECORD_THROTTLE;
    }
    std::atomic_ref{page.data_tail}.store(head, std::memory_order_release);
    return overflows;
}

void* next_instruction(const ucontext_t& context) noexcept {
#if defined(__x86_64__)
    return reinterpret_cast<void*>(context.uc_mcontext.gregs[REG_RIP]);
#else
    return reinterpret_cast<void*>(context.uc_mcontext.pc);
#endif
}

}  // namespace tallis::sources::perf
