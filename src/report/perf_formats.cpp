#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "report/formats.hpp"
#include "report/json_string.hpp"
#include "report/text.hpp"

namespace tallis::report {
namespace {

std::string_view thread_label(const Row& row) {
    return row.thread.empty() ? std::string_view{"total"} : row.thread;
}

double percent_running(const Row& row) {
    return 100 * static_cast<double>(row.coverage.value());
}

// Any field may hold the separator: a number, too, if that is a point or a space.
class SeparatedLine {
public:
    SeparatedLine(const Summary& summary, const Label& label, std::string_view separator)
        : separator_{separator} {
        if (summary.time) {
            // perf pads it, and a quote must open its field.
            const std::string stamp = time_stamp(*summary.time);
            const std::string padded = fmt::format("{:>16}", stamp);
            (*this)(padded.find(separator) == std::string::npos ? padded : stamp);
        }
        if (label.cpu >= 0) (*this)(fmt::format("CPU{}", label.cpu));
    }
    void operator()(std::string_view field) {
        fields_.push_back(quoted_field(std::string{field}, separator_));
    }
    void name(std::string_view text) { fields_.push_back(text_field(text, separator_)); }
    [[nodiscard]] std::string finished() const {
        return fmt::format("{}\n", fmt::join(fields_, separator_));
    }

private:
    std::string_view separator_;
    std::vector<std::string> fields_;
};

// As in perf, a further metric has a line whose other fields are empty.
std::string separated_line(const Summary& summary, const MetricRow& metric,
                           std::string_view separator) {
    SeparatedLine field{summary, metric.label, separator};
    if (summary.per_thread) field("total");
    for (int empty = 0; empty < 3; ++empty) field("");
    if (summary.per_cgroup) field.name(metric.label.cgroup);
    for (int empty = 0; empty < (summary.repeated ? 3 : 2); ++empty) field("");
    field(metric.state == State::counted ? fmt::format("{:.6g}", metric.value)
                                         : std::string{placeholder(metric.state)});
    field.name(metric.name);
    return field.finished();
}

std::string separated_line(const Summary& summary, const Row& row, std::string_view separator) {
    SeparatedLine field{summary, row.label, separator};
    if (summary.per_thread) field.name(thread_label(row));
    field(row.state == State::counted ? row.number() : placeholder(row.state));
    field(row.unit);
    field.name(row.event);
    if (summary.per_cgroup) field.name(row.label.cgroup);
    if (summary.repeated) field(fmt::format("{:.2f}%", row.value.error_percent()));
    field(std::to_string(std::llround(row.running_ns.value())));
    field(fmt::format("{:.2f}", percent_running(row)));
    field(row.metric ? fmt::format("{:.3f}", row.metric->value) : "");
    field((row.metric ? row.metric->unit : "") + (row.perturbed ? "perturbed" : ""));
    return field.finished();
}

class JsonLine {
public:
    JsonLine(const Summary& summary, const Label& label) {
        if (summary.rank) (*this)("rank", std::to_string(summary.rank->number));
        if (summary.time) (*this)("interval", time_stamp(*summary.time));
        if (label.cpu >= 0) (*this)("cpu", json_string(std::to_string(label.cpu)));
        if (summary.per_cgroup) (*this)("cgroup", json_string(label.cgroup));
    }
    void operator()(std::string_view key, std::string_view value) {
        line_ += fmt::format("{}\"{}\" : {}", line_.empty() ? "{" : ", ", key, value);
    }
    [[nodiscard]] std::string finished() const { return line_ + "}\n"; }

private:
    std::string line_;
};

std::string json_line(const Summary& summary, const MetricRow& metric) {
    JsonLine member{summary, metric.label};
    const bool counted = metric.state == State::counted;
    member("metric-value", counted ? fmt::format("{}", metric.value) : "null");
    member("metric-unit", json_string(metric.name));
    member(counted ? "origin" : "note",
           json_string(counted ? name_of(metric.origin) : metric.note));
    return member.finished();
}

std::string json_line(const Summary& summary, const Row& row) {
    JsonLine member{summary, row.label};
    // Not through a double, which would round counts above 2^53.
    const std::string value = json_string(fmt::format("{:.6f}", row.value.value()));
    if (summary.per_thread) member("thread", json_string(thread_label(row)));
    member("counter-value",
           row.state == State::counted ? value : json_string(placeholder(row.state)));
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
    return member.finished();
}

template <typename Format>
std::string lines_of(const Summary& summary, Format format) {
    std::string text;
    for (const Row& row : summary.threads) text += format(row);
    for (const Row& row : summary.totals) text += format(row);
    for (const MetricRow& metric : summary.metrics) text += format(metric);
    return text;
}

}  // namespace

std::string time_stamp(std::chrono::nanoseconds time) {
    constexpr std::int64_t second = 1'000'000'000;
    return fmt::format("{}.{:09}", time.count() / second, time.count() % second);
}

std::string separated_values(const Summary& summary, std::string_view separator) {
    return lines_of(summary,
                    [&](const auto& row) { return separated_line(summary, row, separator); });
}

std::string json_lines(const Summary& summary) {
    return lines_of(summary, [&](const auto& row) { return json_line(summary, row); });
}

}  // namespace tallis::report
