#include "cli/timeline.hpp"

#include <cmath>

namespace tallis::cli {
namespace {

struct Unscaled {
    explicit Unscaled(const core::Result& result)
        : count{static_cast<double>(result.reading.value) * result.reading.coverage},
          running{static_cast<double>(result.running_ns)},
          enabled{result.reading.coverage > 0 ? running / result.reading.coverage : 0} {}

    double count;
    double running;
    double enabled;
};

}  // namespace

report::Interval interval_between(const std::vector<core::Result>& before,
                                  const std::vector<core::Result>& now,
                                  std::chrono::nanoseconds end) {
    report::Interval interval{.end_ns = end.count()};
    for (std::size_t event = 0; event < now.size(); ++event) {
        const core::Result& last = now[event];
        const core::Result& first = before.empty() || last.instant ? core::Result{} : before[event];
        std::optional<std::int64_t>& count = interval.counts.emplace_back();
        double& coverage = interval.coverage.emplace_back(1);
        if (last.refusal || last.reading.incomplete || first.reading.incomplete) continue;
        count = last.reading.value - first.reading.value;
        if (last.reading.coverage == 1) continue;

        const Unscaled from{first};
        const Unscaled to{last};
        // Less than a microsecond is rounding: the command did not run.
        if (to.enabled - from.enabled < 1000) continue;
        coverage = std::min((to.running - from.running) / (to.enabled - from.enabled), 1.0);
        count.reset();
        if (coverage > 0) count = std::llround(std::max(to.count - from.count, 0.0) / coverage);
    }
    return interval;
}

}  // namespace tallis::cli
