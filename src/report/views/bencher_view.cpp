// Bencher's format: {benchmark: {measure: {value}}}.
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

#include "core/event_name.hpp"
#include "report/estimate.hpp"
#include "report/json_string.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

// By their names, as JSON; a repeated name has one entry.
using Members = std::map<std::string, std::string>;

std::string object_of(const Members& members, const char* gap) {
    std::string text;
    for (const auto& [name, value] : members)
        text += fmt::format("{}{}{}: {}", text.empty() ? "" : ",", gap, name, value);
    return '{' + text + gap + '}';
}

void add_measure(Members& measures, const Event& event, const Estimate& estimate,
                 const ViewOptions& options) {
    // The time of a translated run says nothing of the program, and the format has no mark.
    if (event.perturbed || (options.event && !core::same_name(event.name, *options.event))) return;
    require_counted(event);
    const auto number = [](long double value) {
        return fmt::format("{:.{}f}", value, value == std::floor(value) ? 0 : 3);
    };
    Members parts{{R"("value")", number(estimate.value)}};
    if (estimate.margin) {
        parts[R"("lower_value")"] = number(estimate.value - *estimate.margin);
        parts[R"("upper_value")"] = number(estimate.value + *estimate.margin);
    }
    measures[json_string(event.name + (event.origin == Origin::modelled ? "-modelled" : ""))] =
        object_of(parts, " ");
}

}  // namespace

std::string bencher_view(const Recording& recording, const ViewOptions& options) {
    const std::string name = options.name.value_or(title_of(recording));
    Members benchmarks;
    Members measures;
    const auto finish = [&](const std::string& benchmark) {
        if (!measures.empty())
            benchmarks[json_string(benchmark)] = object_of(std::exchange(measures, {}), " ");
    };
    for (const Event& event : recording.events)
        add_measure(measures, event, mean_of(event.totals), options);
    finish(name);
    const RegionSums sums = recording.regions ? sum_regions(*recording.regions) : RegionSums{};
    for (std::size_t row = 0; row < sums.rows.size(); ++row) {
        if (!core::name_contains(sums.rows[row].name, options.match)) continue;
        if (sums.rows[row].incomplete)
            require_counted({sums.path(row), "", State::incomplete, "see `tallis report`."});
        const std::vector<Event>& events = recording.regions->events;
        for (std::size_t event = 0; event < events.size(); ++event)
            add_measure(measures, events[event], mean_of({&sums.rows[row].inclusive[event], 1}),
                        options);
        finish(name + '/' + sums.path(row));
    }
    if (!benchmarks.empty()) return object_of(benchmarks, "\n") + '\n';
    throw Error{
        Status::invalid,
        "the file has no such count that is not perturbed. Fix: record one, such as instructions."};
}

}  // namespace tallis::report
