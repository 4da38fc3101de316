#include "report/metric_rows.hpp"

#include <algorithm>
#include <map>

namespace tallis::report {
namespace {

MetricRow work_out(const MetricFormula& formula, std::span<const Row* const> rows,
                   const Row& elapsed) {
    const auto row_of = [&](const std::string& input) -> const Row& {
        const auto found = std::find_if(rows.begin(), rows.end(), [&](const Row* row) {
            return core::same_name(row->event, input);
        });
        return input == elapsed_term || found == rows.end() ? elapsed : **found;
    };
    MetricRow metric{.label = rows.front()->label, .name = formula.name()};
    const auto withhold = [&](State state, std::string note) {
        if (state <= metric.state) return;
        metric.state = state;
        metric.note = std::move(note);
    };
    for (const std::string& input : formula.inputs()) {
        const Row& row = row_of(input);
        metric.origin = std::max(metric.origin, row.origin);
        withhold(row.state, "needs " + input);
        if (row.perturbed)
            withhold(State::incomplete,
                     "needs " + input + " of a run that exact counting did not slow");
    }
    if (metric.state != State::counted) return metric;
    const auto value =
        formula.evaluate([&](const std::string& input) { return row_of(input).in_base_unit(); });
    if (!value) withhold(State::incomplete, "divides by zero");
    metric.value = value.value_or(0);
    return metric;
}

}  // namespace

void add_metrics(Summary& summary, std::span<const MetricFormula> formulas) {
    std::map<std::pair<std::string, int>, std::vector<const Row*>> places;
    for (const Row& row : summary.totals) places[{row.label.cgroup, row.label.cpu}].push_back(&row);
    const Row elapsed = summary.elapsed();
    for (const MetricFormula& formula : formulas)
        for (const auto& [label, rows] : places)
            summary.metrics.push_back(work_out(formula, rows, elapsed));
}

}  // namespace tallis::report
