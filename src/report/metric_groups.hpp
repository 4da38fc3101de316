// Metric groups: formulas over events, from data/groups/ or from the user's files.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formula.hpp"

namespace tallis::report {

// The term for the time on the wall clock.
inline constexpr std::string_view elapsed_term = "seconds";

class MetricFormula {
public:
    // Throws Error on bad syntax.
    MetricFormula(std::string_view name, std::string_view formula);

    [[nodiscard]] const std::string& name() const { return name_; }
    // Its events, and `elapsed_term` if it is a rate.
    [[nodiscard]] std::vector<std::string> inputs() const;
    // Empty if it divides by zero.
    [[nodiscard]] std::optional<double> evaluate(
        const std::function<double(const std::string&)>& value_of) const;

private:
    std::string name_;
    std::vector<core::Step> steps_;
    std::vector<std::string> terms_;
};

struct MetricGroup {
    std::vector<std::string> names;
    std::string about;
    std::vector<MetricFormula> metrics;
};

// These throw Error. `source` is what an error calls the text.
MetricGroup parse_group(std::string_view text, std::string_view source);
// Those of the folders in TALLIS_GROUPS, and then the built-in ones.
std::vector<MetricGroup> metric_groups();
// The metrics of a list of groups, each once. A name with a `/` is a file.
std::vector<MetricFormula> metrics_of(std::string_view list);

}  // namespace tallis::report
