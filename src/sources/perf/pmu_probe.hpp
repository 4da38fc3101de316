// Whether the PMU really counts. Some hypervisors offer one that opens and stays at 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/refusal.hpp"

namespace tallis::sources::perf {

// Counts a loop of known length, once a process.
std::optional<core::Refusal> check_pmu();

struct CounterCensus {
    std::size_t general = 0;
    std::size_t dedicated = 0;  // each counts only cycles, instructions or reference cycles
};
// Found by trying. With a CPU of -1, for the type of core that has the fewest.
CounterCensus count_counters(int cpu = -1);

inline constexpr std::uint64_t known_loop_instructions = 100'000;
void run_known_loop();

std::optional<core::Refusal> judge_probe(std::uint64_t expected, std::uint64_t counted);

}  // namespace tallis::sources::perf
