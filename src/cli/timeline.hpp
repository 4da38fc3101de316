// Each interval's counts, from totals that are never reset.
#pragma once

#include <chrono>
#include <vector>

#include "core/event_set.hpp"
#include "report/file/recording.hpp"

namespace tallis::cli {

// From `before`, which is empty at the start, to `now`. An event that took turns on the PMU is
// scaled by its share of this interval alone.
report::Interval interval_between(const std::vector<core::Result>& before,
                                  const std::vector<core::Result>& now,
                                  std::chrono::nanoseconds end);

}  // namespace tallis::cli
