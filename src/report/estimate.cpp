#include "report/estimate.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace tallis::report {
namespace {

// The 97.5th percentile of Student's t: from a table, and beyond that by Fisher's expansion.
double t_percentile(double freedom) {
    constexpr std::array few{12.706, 4.303, 3.182, 2.776, 2.571};
    constexpr double z = 1.959964;
    const auto whole = static_cast<std::size_t>(std::max(freedom + 1e-9, 1.0));
    if (whole <= few.size()) return few[whole - 1];
    return z + (2.372272 + (2.822499 + 2.555850 / freedom) / freedom) / freedom;
}

struct Scatter {
    explicit Scatter(std::span<const std::int64_t> runs)
        : freedom{static_cast<double>(runs.size()) - 1},
          mean{std::accumulate(runs.begin(), runs.end(), 0.0L) / runs.size()} {
        for (const std::int64_t run : runs)
            variance += std::pow(static_cast<double>(run - mean), 2);
        if (freedom > 0) variance /= freedom * (freedom + 1);
    }

    double freedom;
    long double mean;
    double variance = 0;  // of the mean
};

}  // namespace

Estimate mean_of(std::span<const std::int64_t> runs) {
    const Scatter spread{runs};
    if (spread.freedom < 1) return {spread.mean};
    return {spread.mean, t_percentile(spread.freedom) * std::sqrt(spread.variance)};
}

Estimate difference_of(std::span<const std::int64_t> first, std::span<const std::int64_t> second) {
    const Scatter from{first};
    const Scatter to{second};
    if (from.freedom < 1 || to.freedom < 1) return {to.mean - from.mean};
    const double variance = from.variance + to.variance;
    if (variance == 0) return {to.mean - from.mean, 0};
    const double freedom =
        variance * variance /
        (from.variance * from.variance / from.freedom + to.variance * to.variance / to.freedom);
    return {to.mean - from.mean, t_percentile(freedom) * std::sqrt(variance)};
}

}  // namespace tallis::report
