// What translated code records for a call graph: each transfer that may change the frame.
#pragma once

#include <cstddef>
#include <cstdint>

#include "translator/decode/instruction.hpp"

namespace tallis::translator {

// One end of a move.
struct PlaceNote {
    static constexpr std::uint32_t calls = 1U << 31U;
    static constexpr std::uint32_t returns = 1U << 30U;
    static constexpr std::uint32_t leaps = 1U << 29U;  // by an indirect jump
    static constexpr std::uint32_t opens = 1U << 28U;  // it is the start of its function

    std::uint32_t block = 0;  // for a departure, one that ends where the branch does
    std::uint32_t function_and_traits = 0;

    static std::uint32_t traits_of(const Instruction& branch) {
        return (branch.is_call() ? calls : 0) | (branch.flow == Flow::near_return ? returns : 0) |
               (branch.flow == Flow::indirect_jump ? leaps : 0);
    }

    [[nodiscard]] std::uint32_t function() const { return function_and_traits % opens; }
    [[nodiscard]] bool has(std::uint32_t traits) const {
        return (function_and_traits & traits) != 0;
    }
};

struct Departure {
    PlaceNote note;
    std::int32_t stack_change = 0;
    std::int32_t first_pending = 0;  // in the lane of the first event
};

// The counters follow it, as they were just before the branch.
struct Move {
    std::uint32_t departure;
    std::uint32_t stack;  // the low half, before the branch
    PlaceNote arrival;    // written by the landing of an indirect branch, and no block until then

    static constexpr std::size_t size_with(unsigned lanes) {
        return sizeof(Move) + lanes * sizeof(std::uint64_t);
    }

    [[nodiscard]] std::uint64_t lane(std::size_t number) const {
        return reinterpret_cast<const std::uint64_t*>(this + 1)[number];
    }
    // Once it has been followed, the stack pointer gives way to the frame that it has left.
    [[nodiscard]] std::uint32_t frame_before() const { return stack; }
};

// The moves of one trace.
struct Moves {
    std::byte* memory = nullptr;
    std::size_t bytes = 0;
    std::size_t stride = 1;

    [[nodiscard]] Move& at(std::size_t offset) const {
        return *reinterpret_cast<Move*>(memory + offset);
    }
};

}  // namespace tallis::translator
