// The short way from translated code into the library and back, which every read takes. Vector
// registers are not saved on it, so this file is compiled without them.
#include "translator/platform/processor.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/runtime/thread.hpp"

namespace tallis::translator {

void publish(Thread& thread) {
    Record* record = thread.record.load(std::memory_order_acquire);
    if (record == nullptr) return;
    const Plan& plan = process().plan();
    for (const Event event : plan.events()) {
        const unsigned lane = plan.lane_of(event);
        std::atomic<std::uint64_t>& total = record->counts[event];
        total.store(
            total.load(std::memory_order_relaxed) + thread.lanes[lane] - thread.published[lane],
            std::memory_order_relaxed);
        thread.published[lane] = thread.lanes[lane];
    }
    record->publications.store(record->publications.load(std::memory_order_relaxed) + 1,
                               std::memory_order_release);
}

void count(Thread& thread, Event event, std::int64_t amount) {
    process().plan().spread(event, 1, [&](unsigned lane, int each) {
        thread.lanes[lane] += static_cast<std::uint64_t>(amount * each);
    });
    turn_ticks_into_cycles(thread);
}

void turn_ticks_into_cycles(Thread& thread) {
    const Plan& plan = process().plan();
    if (!plan.has_lane(Event::ticks)) return;
    constexpr int bits = std::countr_zero(unsigned{models::price::ticks_in_cycle});
    std::uint64_t& ticks = thread.lanes[plan.lane_of(Event::ticks)];
    thread.lanes[plan.lane_of(modelled_cycles)] +=
        static_cast<std::uint64_t>(static_cast<std::int64_t>(ticks) >> bits);
    ticks %= models::price::ticks_in_cycle;
}

[[gnu::section("tallis_gates")]] bool is_counted(const Thread& thread) {
    if (thread.regions.any() || process().is_launched()) return true;
    const Record* record = thread.record;
    return record != nullptr && (record->groups & process().ledger()->open_groups()) != 0;
}

bool take_back_branch_to(Thread& thread, Address gate) {
    if (std::exchange(thread.last_target, {}) != gate) return false;
    const std::uint32_t branch = thread.last_branch;
    for (const Event event : {Event::instructions, Event::branches, Event::unconditional_branches,
                              Event::indirect_branches}) {
        count(thread, event, -1);
    }
    const auto take_back_access = [&](Event access, Event bytes) {
        count(thread, access, -1);
        count(thread, Event::loads_and_stores, -1);
        count(thread, bytes, -8);
    };
    if ((branch & last_branch::through_memory) != 0)
        take_back_access(Event::loads, Event::load_bytes);
    if ((branch & last_branch::is_call) != 0) {
        count(thread, Event::calls, -1);
        take_back_access(Event::stores, Event::store_bytes);
    }
    return true;
}

void mark_out_of_cache(Thread& thread) {
    // This aborts a sequence that is under way, and keeps the kernel out of a flushed cache.
    *std::exchange(thread.sequence_pointer, &thread.never_armed) = 0;
    thread.never_armed = 0;
    if (Record* record = thread.record.load(std::memory_order_acquire)) {
        publish(thread);
        record->state.store(Record::State::settled, std::memory_order_release);
    }
    thread.in_cache.store(0, std::memory_order_release);
}

void mark_in_cache(Thread& thread) {
    if (Record* record = thread.record.load(std::memory_order_acquire)) {
        record->state.store(Record::State::running, std::memory_order_release);
    }
    // Also a fence: whoever adds events to the ledger sees the thread running, or it sees them.
    thread.in_cache.exchange(1);
}

namespace {

// The models may use the registers that hold the gate's arguments.
[[gnu::noinline]] void end_trace_at(Thread& thread, Address gate, bool took_back) {
    if (took_back) ++thread.lanes[process().plan().lane_of(Event::unfinished)];
    alignas(16) std::array<std::byte, 512> saved;
    asm volatile("fxsave64 %0" : "=m"(saved));
    end_trace(thread, gate);
    asm volatile("fxrstor64 %0" : : "m"(saved));
}

}  // namespace

void tallis_on_library_call(Thread& thread, Address gate) {
    const bool took_back = take_back_branch_to(thread, gate);
    if (process().plan().traces()) end_trace_at(thread, gate, took_back);
    thread.mode.store(Mode::library, std::memory_order_release);
    mark_out_of_cache(thread);
}

// Returns whether to go on translating. A thread with no record makes no fence here: whoever holds
// it, or gives it a record, calls fence_other_threads.
[[gnu::section("tallis_gates"), gnu::flatten]] bool tallis_on_library_return(Thread& thread) {
    if (!is_counted(thread) && !thread.blocks_poke) {
        thread.mode.store(Mode::native, std::memory_order_release);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (thread.record != nullptr) std::atomic_thread_fence(std::memory_order_seq_cst);
        // Checked again, as a signal or an invitation may have come just before.
        if (!thread.has_signal() && !is_counted(thread)) {
            set_gs_base(thread.context.gs);
            return false;
        }
    }
    thread.mode.store(Mode::translated, std::memory_order_release);
    thread.in_cache.store(1, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (thread.record != nullptr) mark_in_cache(thread);
    return true;
}

}  // namespace tallis::translator
