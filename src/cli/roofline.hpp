// Joins a run's exact operations and bytes with another run's native times.
#pragma once

#include <array>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::cli {

inline constexpr std::array roofline_events{"fp-operations", "load-bytes", "store-bytes"};
// Of the native run: counted, sampled, and counted in regions.
inline constexpr const char* native_events = "task-clock";

// The program, its regions, and those functions whose time is well sampled; all with operations.
std::vector<report::Kernel> kernels_of(const report::Recording& exact,
                                       const report::Recording& native);

}  // namespace tallis::cli
