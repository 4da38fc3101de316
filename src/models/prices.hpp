// The cycle model: what each thing costs, in ticks. docs/models.md says how they were found.
#pragma once

#include <array>

namespace tallis::models::price {

inline constexpr int ticks_in_cycle = 32;

inline constexpr int instruction = 4;
inline constexpr int load = 2;
inline constexpr int store = 2;
inline constexpr int taken_branch = 1;
inline constexpr int unconditional_branch = 38;
inline constexpr int floating_point = 2;
inline constexpr int divide = 5 * ticks_in_cycle;  // of any kind, or a square root
inline constexpr int atomic = 16 * ticks_in_cycle;
inline constexpr int system_call = 60 * ticks_in_cycle;  // its share in user mode

inline constexpr int misprediction = 30 * ticks_in_cycle;

// For a miss that L2, L3 or memory serves. Stores wait in a queue, and
// real cores fetch ahead of a stream.
using ByLevel = std::array<int, 3>;
inline constexpr ByLevel load_miss{7 * ticks_in_cycle, 35 * ticks_in_cycle, 210 * ticks_in_cycle};
inline constexpr ByLevel code_miss{6 * ticks_in_cycle, 28 * ticks_in_cycle, 210 * ticks_in_cycle};
inline constexpr ByLevel hidden_miss{1 * ticks_in_cycle, 4 * ticks_in_cycle, 18 * ticks_in_cycle};

}  // namespace tallis::models::price
