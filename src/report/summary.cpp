#include "report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <set>
#include <utility>

namespace tallis::report {
namespace {

constexpr double milliseconds_a_second = 1e3;
constexpr long double nanoseconds_a_millisecond = 1e6;

bool is_named(const Row& row, std::initializer_list<std::string_view> names) {
    const std::string_view name = core::parse_event_name(row.event).name;
    return std::any_of(names.begin(), names.end(),
                       [&](std::string_view known) { return core::same_name(name, known); });
}

bool is_clock(const Row& row) {
    return is_named(row, {"task-clock", "cpu-clock"});
}

void add_result(Row& row, const core::Result& result, std::chrono::nanoseconds elapsed) {
    const Reading& reading = result.reading;
    row.event = reading.name;
    const bool clock = is_clock(row);
    row.unit = clock ? "msec" : reading.unit;
    if (result.refusal) {
        row.state = State::unsupported;
        row.note = result.refusal->text();
    } else if (reading.incomplete) {
        row.state = State::incomplete;
        row.note = reading.missed;
    }
    row.origin = std::max(row.origin, reading.origin);
    row.perturbed = row.perturbed || reading.perturbed;
    row.value.add(reading.value / (clock ? nanoseconds_a_millisecond : 1));
    row.coverage.add(reading.coverage);
    const bool keeps_time = result.running_ns != 0 || result.refusal || reading.coverage < 1;
    row.running_ns.add(keeps_time ? result.running_ns
                                  : static_cast<std::uint64_t>(elapsed.count()));
}

// A metric may rest only on complete values from a program that ran at its own speed.
bool is_sound(const Row& row) {
    return row.state == State::counted && !row.perturbed && row.origin != Origin::exact;
}

Metric rate(double per_second) {
    for (const auto& [size, unit] : {std::pair{1e9, "G/sec"}, {1e6, "M/sec"}, {1e3, "K/sec"}})
        if (per_second >= size) return {per_second / size, unit};
    return {per_second, "/sec"};
}

std::optional<Metric> metric_of(const Row& row, std::span<const Row> rows, double seconds) {
    if (!is_sound(row) || seconds == 0) return std::nullopt;
    const auto value = static_cast<double>(row.value.value());
    if (is_clock(row)) return Metric{value / milliseconds_a_second / seconds, "CPUs utilized"};

    const auto divided_by = [&](std::initializer_list<std::string_view> names) {
        for (const Row& other : rows) {
            if (other.label == row.label && is_sound(other) && other.value.value() > 0 &&
                is_named(other, names) &&
                (is_clock(other) || core::parse_event_name(other.event).modes ==
                                        core::parse_event_name(row.event).modes))
                return std::optional{value / static_cast<double>(other.value.value())};
        }
        return std::optional<double>{};
    };
    if (is_named(row, {"instructions"})) {
        if (const auto ratio = divided_by({"cycles", "cpu-cycles"}))
            return Metric{*ratio, "insn per cycle"};
    }
    if (!row.unit.empty()) return std::nullopt;
    if (const auto ratio = divided_by({"task-clock", "cpu-clock"}))
        return rate(*ratio * milliseconds_a_second);
    return std::nullopt;
}

}  // namespace

void Mean::add(long double sample) {
    const long double step = sample - mean_;
    mean_ += step / ++samples_;
    squares_ += step * (sample - mean_);
}

double Mean::error_percent() const {
    if (samples_ < 2 || mean_ == 0) return 0;
    return static_cast<double>(100 * std::sqrt(squares_ / (samples_ - 1) / samples_) / mean_);
}

std::string Row::number() const {
    if (unit != "msec") return std::to_string(std::llround(value.value()));
    return fmt::format("{:.2f}", static_cast<double>(value.value()));
}

double Row::in_base_unit() const {
    return static_cast<double>(value.value() * (unit == "msec" ? nanoseconds_a_millisecond : 1));
}

Row Summary::elapsed() const {
    return {.origin = Origin::measured, .perturbed = translated, .value = seconds};
}

void Summary::add_run(std::span<const core::Result> results, std::chrono::nanoseconds elapsed,
                      std::span<const Label> labels) {
    ++runs;
    seconds.add(std::chrono::duration<long double>{elapsed}.count());
    totals.resize(results.size());
    for (std::size_t index = 0; index < results.size(); ++index)
        add_result(totals[index], results[index], elapsed);
    for (std::size_t index = 0; index < labels.size(); ++index) totals[index].label = labels[index];
    for (Row& row : totals)
        row.metric = metric_of(row, totals, static_cast<double>(seconds.value()));
}

void Summary::add_thread(const core::ThreadResults& thread, std::chrono::nanoseconds elapsed) {
    for (const core::Result& result : thread.results) {
        Row& row = threads.emplace_back();
        row.thread = thread.name + '-' + std::to_string(thread.thread);
        add_result(row, result, elapsed);
    }
}

void Summary::withhold(const std::string& note) {
    for (Row& row : totals) {
        if (row.state != State::counted) continue;
        row.state = State::incomplete;
        row.note = note;
        row.metric.reset();
    }
}

std::vector<std::string> Summary::notes() const {
    std::vector<std::string> lines;
    for (const Row& row : totals) {
        const auto shares_note = [&](const Row& other) { return other.note == row.note; };
        if (row.note.empty() || &*std::find_if(totals.begin(), totals.end(), shares_note) != &row)
            continue;
        std::string events;
        std::set<std::string_view> named;
        for (const Row& other : totals)
            if (shares_note(other) && named.insert(other.event).second)
                events += (events.empty() ? "" : ", ") + other.event;
        const char* verdict = row.state == State::unsupported ? "not supported" : "incomplete";
        lines.push_back(fmt::format("{}: {}: {}", events, verdict, row.note));
    }
    return lines;
}

}  // namespace tallis::report
