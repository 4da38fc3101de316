// The lists that a block of steps becomes on its way to the predictor. A leg is straight code, from
// where one branch led up to the next that is taken. Addresses here are their low halves.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/cache.hpp"
#include "models/trace.hpp"

namespace tallis::models {

struct Steps {
    static constexpr std::size_t capacity = 1024;

    // After the last comes one that starts where it led.
    alignas(64) std::array<Stretch, capacity + 2 * widest> stretches;
    std::size_t size;
    std::uint32_t first;  // its place in the trace
};

// Of a branch, in one word: its step, and how that ends.
namespace turn {
inline constexpr unsigned step_shift = 3;
inline constexpr unsigned ending_mask = 7;
}  // namespace turn

// Of a leg, in a few bits: its length, or for an indirect branch a hash of that and its target.
namespace outcome {
inline constexpr unsigned bits = 14;
inline constexpr std::uint32_t indirect = 1U << (bits - 1);
inline constexpr std::uint32_t longest = indirect - 1;
}  // namespace outcome

inline constexpr std::size_t short_history = 14;  // legs
inline constexpr std::size_t long_history = 64;
// A loop whose length divides this is known once it has filled the long history.
inline constexpr std::size_t loop_period = 12;
inline constexpr std::size_t kept_legs = long_history + loop_period;

// It lives in zeroed memory, and keeps what the next block's legs depend on.
struct Legs {
    // Most starts have only ever had one outcome, and their legs need no prediction.
    static constexpr std::uint32_t unseen = 0;
    static constexpr std::uint32_t varied = 1;
    std::array<std::uint32_t, 1U << 16U> sole_outcomes;

    // These begin with the kept legs. Each leg starts at the one before's next.
    Column<kept_legs + Steps::capacity> ends;
    Column<kept_legs + Steps::capacity> sums;
    Column<kept_legs + Steps::capacity> nexts;
    Column<Steps::capacity> turns;
    std::size_t size;
};

// It lives in zeroed memory.
struct Predictor {
    static constexpr std::size_t histories = 3;  // none, the short and the long
    template <unsigned index_bits>
    using Tables = std::array<std::array<std::uint64_t, 1U << index_bits>, histories>;

    Tables<15> for_legs;
    // Of a leg, after each branch that was wrongly taken.
    static constexpr std::size_t most_rests = 7;
    std::array<Tables<12>, most_rests> for_rests;
};

// Those that the predictor must look up.
struct OpenLegs {
    std::array<Column<Steps::capacity>, Predictor::histories>
        keys;  // the start plus a history's hash
    Column<Steps::capacity> lengths;
    Column<Steps::capacity> turns;
    Column<Steps::capacity> ballots;
    std::array<std::array<std::uint64_t, Steps::capacity + widest>, Predictor::histories> found;
    Column<Steps::capacity> long_lows;  // the halves of what was found under the long history
    Column<Steps::capacity> long_highs;
    std::size_t size;
};

struct WrongTurns {
    static constexpr std::size_t capacity = (Predictor::most_rests + 2) * Steps::capacity;

    Column<capacity> turns;
    Column<capacity> bytes_back;  // to a conditional branch that was wrongly taken, or 0
    std::size_t size;
};

// It lives in zeroed memory.
struct ReturnStack {
    static constexpr std::size_t most_depth = 32;

    Column<Steps::capacity> return_addresses;
    Column<Steps::capacity> turns;
    Column<Steps::capacity> pushed;  // 0 for a return
    Column<Steps::capacity> slots;   // in the stack, and then what they held
    std::size_t size;
    std::array<std::uint32_t, most_depth> stack;
    std::uint32_t depth;
};

}  // namespace tallis::models
