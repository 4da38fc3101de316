// Means of repeated runs, and how sure they are.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace tallis::report {

struct Estimate {
    long double value = 0;         // its significand keeps every count exact
    std::optional<double> margin;  // half the width of its 95% interval; none from a single run
};

Estimate mean_of(std::span<const std::int64_t> runs);
// The second mean less the first, by Welch's method.
Estimate difference_of(std::span<const std::int64_t> first, std::span<const std::int64_t> second);

}  // namespace tallis::report
