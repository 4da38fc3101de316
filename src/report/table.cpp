#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/formats.hpp"
#include "report/text.hpp"

namespace tallis::report {
namespace {

std::string value_of(const Row& row) {
    return row.state == State::counted ? with_thousands(row.number())
                                       : std::string{placeholder(row.state)};
}

std::string value_of(const MetricRow& metric) {
    if (metric.state != State::counted) return std::string{placeholder(metric.state)};
    const bool small = std::abs(metric.value) < 1000;
    return small ? fmt::format("{:.4g}", metric.value)
                 : with_thousands(fmt::format("{:.0f}", metric.value));
}

std::string prefix_of(const Summary& summary, const Label& label) {
    std::string prefix = summary.time ? fmt::format("{:>16}", time_stamp(*summary.time)) : "";
    if (summary.time && summary.rank) prefix += fmt::format(" rank {:<4}", summary.rank->number);
    return label.cpu < 0 ? prefix : fmt::format("{} CPU{:<4}", prefix, label.cpu);
}

std::string name_in(const Label& label, const std::string& name) {
    return label.cgroup.empty() ? name : name + " in " + core::printable(label.cgroup);
}

std::string remarks_on(const Row& row, bool repeated) {
    if (row.state == State::unsupported) return "";
    if (row.state == State::incomplete)
        return fmt::format("incomplete ({} seen)", with_thousands(row.number()));
    std::string origin{name_of(row.origin)};
    if (row.origin == Origin::scaled)
        origin += fmt::format(" from {:.1f}%", 100 * static_cast<double>(row.coverage.value()));
    if (row.perturbed) origin += ", perturbed";
    std::string remarks = fmt::format("{:<19}", origin);
    if (repeated) remarks += fmt::format("  +- {:5.2f}%", row.value.error_percent());
    if (row.metric) remarks += fmt::format("  # {:8.3f} {}", row.metric->value, row.metric->unit);
    return remarks;
}

std::string line_of(std::string_view value, std::string_view unit, std::string_view name,
                    std::size_t name_width, std::string_view remarks) {
    std::string line =
        fmt::format("{:>19} {:<5} {:<{}}  {}", value, unit, name, name_width, remarks);
    line.erase(line.find_last_not_of(' ') + 1);
    return line + '\n';
}

}  // namespace

std::string table(const Summary& summary) {
    std::size_t width = std::string_view{"context-switches"}.size();
    for (const Row& row : summary.totals)
        width = std::max(width, name_in(row.label, row.event).size());
    for (const MetricRow& metric : summary.metrics)
        width = std::max(width, name_in(metric.label, metric.name).size());
    const auto line = [&](const Row& row) {
        return prefix_of(summary, row.label) + line_of(value_of(row), row.unit,
                                                       name_in(row.label, row.event), width,
                                                       remarks_on(row, summary.repeated));
    };

    std::string totals;
    for (const Row& row : summary.totals) totals += line(row);
    if (!summary.metrics.empty() && !summary.time) totals += '\n';
    for (const MetricRow& metric : summary.metrics) {
        totals += prefix_of(summary, metric.label) +
                  line_of(value_of(metric), "", name_in(metric.label, metric.name), width,
                          metric.state == State::counted ? name_of(metric.origin) : metric.note);
    }
    if (summary.time) return totals;

    std::string text = "\n Counts for " + summary.subject;
    if (!summary.command.empty())
        text += fmt::format("{}'{}'", summary.subject.empty() ? "" : " during ",
                            core::printable(summary.command));
    if (summary.rank) text += fmt::format(" on rank {}", summary.rank->number);
    if (summary.runs > 1) text += fmt::format(", the mean of {} runs", summary.runs);
    text += ":\n";
    std::string_view thread;
    for (const Row& row : summary.threads) {
        if (row.thread != thread) text += fmt::format("\n {}\n", core::printable(row.thread));
        thread = row.thread;
        text += line(row);
    }
    text += summary.threads.empty() ? "\n" : "\n total\n";
    text += totals;

    text +=
        '\n' + line_of(fmt::format("{:.6f}", static_cast<double>(summary.seconds.value())), "sec",
                       "elapsed", width, remarks_on(summary.elapsed(), summary.repeated));
    if (summary.translated) text += "\n Perturbed values include the cost of exact counting.\n";
    for (const std::string& note : summary.notes()) text += fmt::format("\n {}\n", note);
    return text + '\n';
}

}  // namespace tallis::report
