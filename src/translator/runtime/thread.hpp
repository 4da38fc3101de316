// All that the translator keeps for one thread.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <optional>

#include "translator/emit/slots.hpp"
#include "translator/ledger/ledger.hpp"
#include "translator/measurement.hpp"
#include "translator/platform/mapping.hpp"
#include "translator/signals/actions.hpp"
#include "translator/signals/frame.hpp"
#include "translator/trace/tracer.hpp"

namespace tallis::translator {

enum class Mode : std::uint32_t {
    unused,
    native,      // not counted; GS is the program's
    translated,  // in the code cache or the runtime
    library,     // running a gate or an overflow handler natively, within a counted region
};

// Bits of Slots::attention. Any of them keeps the thread out of the cache.
namespace attention {
inline constexpr std::uint32_t signal = ATTENTION_SIGNAL;
inline constexpr std::uint32_t changes = 2;  // of the cache, or of what is to be counted
inline constexpr std::uint32_t poked = 4;    // on its way into the cache, too late to be diverted
}  // namespace attention

// Every signal stays blocked while one waits, so there is never a second.
struct WaitingSignal {
    siginfo_t info{};
    SignalSet mask = 0;                       // to return to
    std::optional<SignalSet> temporary_mask;  // of the sigsuspend that it ended
    std::uint64_t trap_number = 0;
    std::uint64_t error_code = 0;
    std::uint64_t fault_address = 0;
    std::uint64_t resume_flag = 0;
    bool address_is_pc = false;
};

struct Watch {
    const Measurement* owner = nullptr;
    Event event{};
    std::uint64_t period = 0;
    std::uint64_t due = 0;
    OverflowHandler handler = nullptr;
    void* user_data = nullptr;
};

// How many measurements of one thread alone are running. The thread itself needs no locked
// instruction to start or stop one.
class RegionCount {
public:
    // One instruction, so that a signal handler's change is never lost.
    void add_own(int change) { asm volatile("addl %1, %0" : "+m"(own_) : "ir"(change)); }
    void stop_from_any_thread() { ++stopped_; }
    [[nodiscard, gnu::always_inline]] bool any() const { return own_ != stopped_; }

private:
    std::atomic<unsigned> own_ = 0;
    std::atomic<unsigned> stopped_ = 0;
};

struct Thread : Slots {
    static constexpr std::size_t stack_size = 192 * 1024;
    static constexpr std::size_t signal_stack_size = 64 * 1024;

    // Its memory holds a guard page, the runtime's stack, the signal stack, a stand-in for libc's
    // thread data, and the thread itself.
    static constexpr std::size_t offset_in_memory = stack_size + signal_stack_size + 3 * page_size;
    [[nodiscard]] Address stack_top() const {
        return address_of(this) - offset_in_memory + page_size + stack_size;
    }
    [[nodiscard]] stack_t signal_stack() const {
        return {pointer_to(stack_top()), 0, signal_stack_size};
    }

    [[nodiscard]] bool has_signal() const { return (attention & attention::signal) != 0; }

    std::atomic<Mode> mode = Mode::unused;
    std::atomic<int> id = 0;
    int process_id = 0;
    std::uint64_t serial = 0;  // tells it from earlier threads in the same memory

    RegionCount regions;
    std::atomic<Record*> record = nullptr;  // once it has been in a group
    GroupSet former_groups = 0;  // that it is to rejoin when their measurements start again
    std::array<std::uint64_t, Plan::most_counts> published{};
    Problem problem = Problem::none;  // the latest
    std::uint32_t problem_count = 0;

    ActionTable* actions = nullptr;
    std::optional<ActionTable> own_actions;  // of a process that only shares our memory
    WaitingSignal waiting;
    AlternateStack program_stack;  // while ours is installed
    bool has_signal_stack = false;
    bool blocks_poke = false;  // as far as the program knows
    std::optional<siginfo_t> blocked_signal;
    PokeGuard pokes;
    bool refused_poke = false;
    std::uint16_t pokes_seen = 0;
    std::uint16_t record_pokes_seen = 0;
    std::atomic<bool> poked_in_call = false;
    std::uint64_t interrupted_flags = 0;  // those that tallis_leave_cache cannot save
    std::atomic<bool> runs_in_place = false;

    // For a thread that is starting, or being adopted.
    SignalSet starting_mask = 0;
    Address parent_fs{};
    bool adopts_actions = false;
    std::atomic<bool> is_invited = false;
    std::atomic<bool> wants_another_poke = false;
    std::atomic<long> seen_waiting_in = -1;  // a system call, just before the poke
    std::atomic<long> blocked_call = -1;     // the one that the poke interrupted

    std::array<Watch, 16> watches{};
    unsigned watch_count = 0;
    Watch overflowing;
    SignalFrame* overflow_frame = nullptr;

    Tracer tracer;

    bool asked_for_debugger = false;
    Mapping exec_arguments;  // a vfork child cannot unmap these once its exec has worked
};

// Adds what is new in the lanes to the thread's record.
void publish(Thread& thread);

// In the thread's lanes, for an instruction that the runtime stands in for.
void count(Thread& thread, Event event, std::int64_t amount);

void turn_ticks_into_cycles(Thread& thread);

// For a thread that has arrived at a gate: the call into the library is not counted. False if no
// call was.
bool take_back_branch_to(Thread& thread, Address gate);

// A thread that is marked in the cache must look at its attention word before it relies on the
// cache.
void mark_in_cache(Thread& thread);
void mark_out_of_cache(Thread& thread);

void note_problem(Thread& thread, Problem problem);
void note_name(Thread& thread);

// Whether any measurement covers the thread.
bool is_counted(const Thread& thread);

// The kernel's alternate stack is ours while a thread is translated, so that no frame of ours lands
// on the program's stacks. It stays ours between regions, until someone would notice.
void install_signal_stack(Thread& thread);
void return_signal_stack(Thread& thread);

}  // namespace tallis::translator
