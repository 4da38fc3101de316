#include <fmt/core.h>

#include <cmath>

#include "report/formats.hpp"
#include "report/json_string.hpp"

namespace tallis::report {
namespace {

std::string_view placeholder(const Row& row) {
    return row.state == State::unsupported ? "<not supported>" : "<not counted>";
}

std::string_view thread_label(const Row& row) {
    return row.thread.empty() ? std::string_view{"total"} : row.thread;
}

double percent_running(const Row& row) {
    return 100 * static_cast<double>(row.coverage.value());
}

// A program names its own threads, so the name must neither split a line nor run in a spreadsheet.
std::string text_field(std::string_view text, std::string_view separator) {
    std::string field = core::printable(text);
    if (field.find_first_of("=+-@") == 0) field.insert(0, "'");
    if (field.find(separator) == std::string::npos && field.find('"') == std::string::npos)
        return field;
    std::string quoted{'"'};
    for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

std::string separated_line(const Summary& summary, const Row& row, std::string_view separator) {
    std::string line;
    const auto field = [&](std::string_view text) { line.append(text).append(separator); };
    if (summary.per_thread) field(text_field(thread_label(row), separator));
    field(row.state == State::counted ? row.number() : placeholder(row));
    field(row.unit);
    field(text_field(row.event, separator));
    if (summary.repeated) field(fmt::format("{:.2f}%", row.value.error_percent()));
    field(std::to_string(std::llround(row.running_ns.value())));
    field(fmt::format("{:.2f}", percent_running(row)));
    field(row.metric ? fmt::format("{:.3f}", row.metric->value) : "");
    if (row.metric) line += row.metric->unit;
    if (row.perturbed) line += "perturbed";
    return line + '\n';
}

std::string json_line(const Summary& summary, const Row& row) {
    std::string line;
    const auto member = [&](std::string_view key, std::string_view value) {
        line += fmt::format("{}\"{}\" : {}", line.empty() ? "{" : ", ", key, value);
    };
    // Not through a double, which would round counts above 2^53.
    const std::string value = json_string(fmt::format("{:.6f}", row.value.value()));
    if (summary.per_thread) member("thread", json_string(thread_label(row)));
    member("counter-value", row.state == State::counted ? value : json_string(placeholder(row)));
    member("unit", json_string(row.unit));
    member("event", json_string(row.event));
    if (summary.repeated) member("variance", fmt::format("{:.2f}", row.value.error_percent()));
    member("event-runtime", std::to_string(std::llround(row.running_ns.value())));
    member("pcnt-running", fmt::format("{:.2f}", percent_running(row)));
    member("metric-value", fmt::format("{:.6f}", row.metric ? row.metric->value : 0.0));
    member("metric-unit", json_string(row.metric ? row.metric->unit : ""));
    if (row.state != State::unsupported) {
        member("origin", json_string(name_of(row.origin)));
        member("perturbed", row.perturbed ? "true" : "false");
    }
    if (row.state == State::incomplete) member("partial-value", value);
    if (row.state != State::counted) member("note", json_string(row.note));
    return line + "}\n";
}

template <typename Format>
std::string lines_of(const Summary& summary, Format format) {
    std::string text;
    for (const Row& row : summary.threads) text += format(row);
    for (const Row& row : summary.totals) text += format(row);
    return text;
}

}  // namespace

std::string separated_values(const Summary& summary, std::string_view separator) {
    return lines_of(summary,
                    [&](const Row& row) { return separated_line(summary, row, separator); });
}

std::string json_lines(const Summary& summary) {
    return lines_of(summary, [&](const Row& row) { return json_line(summary, row); });
}

}  // namespace tallis::report
