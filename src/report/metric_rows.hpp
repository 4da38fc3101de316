// Works out a summary's metrics from its rows.
#pragma once

#include <span>

#include "report/metric_groups.hpp"
#include "report/summary.hpp"

namespace tallis::report {

// Once for each CPU or cgroup that has rows. Every input must be among the summary's events.
void add_metrics(Summary& summary, std::span<const MetricFormula> formulas);

}  // namespace tallis::report
