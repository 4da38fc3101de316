// Whether the PMU really counts. Some hypervisors offer one that opens and stays at 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/refusal.hpp"

namespace tallis::sources::perf {

// Counts a loop of known length, once a process.
std::optional<core::Refusal> check_pmu();

// How many events the PMU counts at once, found by trying; the fewest of any type of core.
std::size_t count_counters();

std::optional<core::Refusal> judge_probe(std::uint64_t expected, std::uint64_t counted);

}  // namespace tallis::sources::perf
