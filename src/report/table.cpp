#include <fmt/core.h>

#include <algorithm>

#include "report/formats.hpp"

namespace tallis::report {
namespace {

std::string with_thousands(std::string number) {
    const std::size_t first_digit = number.starts_with('-') ? 1 : 0;
    for (std::size_t at = std::min(number.find('.'), number.size()); at > first_digit + 3;)
        number.insert(at -= 3, ",");
    return number;
}

std::string value_of(const Row& row) {
    if (row.state == State::unsupported) return "<not supported>";
    return row.state == State::incomplete ? "<not counted>" : with_thousands(row.number());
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
    for (const Row& row : summary.totals) width = std::max(width, row.event.size());
    const auto line = [&](const Row& row) {
        return line_of(value_of(row), row.unit, row.event, width,
                       remarks_on(row, summary.repeated));
    };

    std::string text = fmt::format("\n Counts for '{}'", core::printable(summary.command));
    if (summary.runs > 1) text += fmt::format(", the mean of {} runs", summary.runs);
    text += ":\n";
    std::string_view thread;
    for (const Row& row : summary.threads) {
        if (row.thread != thread) text += fmt::format("\n {}\n", core::printable(row.thread));
        thread = row.thread;
        text += line(row);
    }
    text += summary.threads.empty() ? "\n" : "\n total\n";
    for (const Row& row : summary.totals) text += line(row);

    const Row elapsed{
        .origin = Origin::measured, .perturbed = summary.translated, .value = summary.seconds};
    text += '\n' + line_of(fmt::format("{:.6f}", static_cast<double>(summary.seconds.value())),
                           "sec", "elapsed", width, remarks_on(elapsed, summary.repeated));
    if (summary.translated) text += "\n Perturbed values include the cost of exact counting.\n";
    for (const std::string& note : summary.notes()) text += fmt::format("\n {}\n", note);
    return text + '\n';
}

}  // namespace tallis::report
