// Joins a run's exact operations and bytes with another run's native times.
#pragma once

#include <array>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::cli {

inline constexpr std::array roofline_events{"fp-operations", "load-bytes", "store-bytes"};
// The first is also sampled, where that is allowed.
inline constexpr const char* native_events = "task-clock";
inline constexpr const char* native_region_events = "duration_time";

// The program, its regions, and those functions whose time is well sampled; all with operations.
std::vector<report::Kernel> kernels_of(const report::Recording& exact,
                                       const report::Recording& native);

}  // namespace tallis::cli
