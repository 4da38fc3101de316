// The part of a thread's state that translated code and the stubs reach through GS.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "translator/emit/plan.hpp"
#include "translator/emit/slot_offsets.h"
#include "translator/platform/context.hpp"

namespace tallis::translator {

// A place in the code cache. Zero is none.
enum class CodeOffset : std::uint32_t {};

// Why translated code handed control to the runtime.
enum class ExitReason : std::uint8_t {
    interrupted,       // by a signal
    library_returned,  // and something needs attention; has no site
    unlinked,          // a direct branch to code that is not translated yet
    unlinked_call,
    missed_jump,  // an indirect branch to the same
    missed_return,
    system_call,
    interpret,  // an instruction that the runtime must run or help with
    stale,      // the program's code no longer matches the translation
    out_of_fuel,
    sequence_aborted,
    misaligned,  // with alignment checks on, and the access may have been ours
    stepped,
    trace_full,
};

class Exit {
public:
    constexpr Exit() = default;
    constexpr Exit(ExitReason reason, CodeOffset site)
        : word_{static_cast<std::uint32_t>(reason) << site_bits |
                static_cast<std::uint32_t>(site)} {}

    [[nodiscard]] ExitReason reason() const { return static_cast<ExitReason>(word_ >> site_bits); }
    [[nodiscard]] CodeOffset site() const { return CodeOffset{word_ & ((1U << site_bits) - 1)}; }
    [[nodiscard]] constexpr std::uint32_t word() const { return word_; }

    static constexpr unsigned site_bits = 28;

private:
    std::uint32_t word_ = 0;
};

// The indirect branch that was counted last, with its site in the low bits. It is taken back if it
// turns out to enter the library, or to fault.
namespace last_branch {

inline constexpr std::uint32_t is_call = 1U << Exit::site_bits;
inline constexpr std::uint32_t through_memory = is_call << 1U;
inline constexpr std::uint32_t site = is_call - 1;
}  // namespace last_branch

struct alignas(64) Slots {
    Slots* self = this;
    std::uint64_t saved_r10 = 0;
    std::uint64_t saved_r11 = 0;
    std::uint64_t saved_rax = 0;
    std::uint64_t saved_flags = 0;  // as lahf and seto leave them
    std::uint64_t saved_base = 0;
    std::int64_t fuel = 0;  // watched events that may pass before the next overflow
    Exit exit;
    std::uint32_t last_branch = 0;

    std::atomic<std::uint32_t> attention = 0;
    std::atomic<std::uint32_t> in_cache = 0;
    Address leave{};         // the stub that enters the runtime
    Address call_library{};  // the stub that runs a gate natively
    Address resume{};        // where to go on in the cache when the gate returns
    Address entry{};
    Address own_stack{};
    Address own_fs{};
    Address return_address{};  // of the running gate
    std::uint64_t saved_parts = 0;
    Address last_target{};  // of an indirect jump or call, where there are gates

    Address runs{};  // how often the thread has entered each block of a profile
    std::uint64_t negated_path_start = 0;  // of the trace

    // The word that the running restartable sequence was armed through, or else a zero.
    std::uint64_t never_armed = 0;
    std::uint64_t* sequence_pointer = &never_armed;

    alignas(64) std::array<VectorValue, Plan::most_borrowed> parked{};  // the program's values
    std::array<std::uint64_t, Plan::most_counts> lanes{};  // the counts, when not in registers
    Context context;                                       // while in the runtime
};

static_assert(offsetof(Slots, self) == SLOT_SELF);
static_assert(offsetof(Slots, exit) == SLOT_EXIT);
static_assert(offsetof(Slots, attention) == SLOT_ATTENTION);
static_assert(offsetof(Slots, resume) == SLOT_RESUME);
static_assert(offsetof(Slots, entry) == SLOT_ENTRY);
static_assert(offsetof(Slots, own_stack) == SLOT_OWN_STACK);
static_assert(offsetof(Slots, own_fs) == SLOT_OWN_FS);
static_assert(offsetof(Slots, return_address) == SLOT_RETURN_ADDRESS);
static_assert(offsetof(Slots, saved_parts) == SLOT_SAVED_PARTS);
static_assert(offsetof(Slots, context.registers) == SLOT_REGISTERS);
static_assert(offsetof(Slots, context.flags) == SLOT_FLAGS);
static_assert(offsetof(Slots, context.fs) == SLOT_FS);
static_assert(offsetof(Slots, context.vectors) == SLOT_VECTOR_STATE);
static_assert(Exit{ExitReason::library_returned, {}}.word() == EXIT_LIBRARY_RETURNED);

}  // namespace tallis::translator
