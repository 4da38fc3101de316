// tallis validate: count kernels whose counts are known, and say which events to trust.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <map>

#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "report/aligned.hpp"
#include "report/json_string.hpp"
#include "report/text.hpp"
#include "sources/registry.hpp"
#include "validate/validation.hpp"

namespace tallis::cli {
namespace {

using validate::Check;
using validate::Run;
using validate::Verdict;
using validate::Way;
using Rows = std::vector<std::vector<std::string>>;

// A check's runs, in brief.
struct Figures {
    explicit Figures(std::span<const Run> runs)
        : lowest{std::ranges::min(runs, {}, &Run::count).count},
          highest{std::ranges::max(runs, {}, &Run::count).count} {
        for (const Run& run : runs) {
            mean += static_cast<double>(run.count);
            expected += static_cast<double>(run.expected);
            least += static_cast<double>(run.band.least);
            most += static_cast<double>(run.band.most);
        }
        for (double* sum : {&mean, &expected, &least, &most})
            *sum /= static_cast<double>(runs.size());
    }

    [[nodiscard]] double percent_off(double count) const {
        return 100 * (count - expected) / expected;
    }

    std::int64_t lowest;
    std::int64_t highest;
    double mean = 0;
    double expected = 0;  // these three differ between runs only for a clock
    double least = 0;
    double most = 0;
};

std::string json_line(const Check& check) {
    using report::json_string;
    std::string line = fmt::format(
        R"({{"method": "{}", "event": {}, "kernel": {}, "verdict": "{}")", name_of(check.way),
        json_string(check.event), check.kernel.empty() ? "null" : json_string(check.kernel),
        name_of(check.verdict));
    if (check.runs.empty()) return line + R"(, "reason": )" + json_string(check.reason) + "}\n";
    const Figures of{check.runs};
    return line +
           fmt::format(R"(, "runs": {}, "expected": {}, "mean": {}, "lowest": {}, "highest": {}, )"
                       R"("error": {}, "error-percent": {}, "least": {}, "most": {}}})",
                       check.runs.size(), of.expected, of.mean, of.lowest, of.highest,
                       of.mean - of.expected,
                       of.expected == 0 ? "null" : fmt::to_string(of.percent_off(of.mean)),
                       of.least, of.most) +
           '\n';
}

template <typename Number>
std::string whole(Number number) {
    return report::with_thousands(std::to_string(std::llround(number)));
}

std::vector<std::string> row_of(const Check& check) {
    const std::string verdict{check.verdict == Verdict::fail ? "FAIL" : name_of(check.verdict)};
    if (check.runs.empty())
        return {fmt::format("    {}: {}: {}", check.event, verdict, check.reason)};
    const Figures of{check.runs};
    const bool of_zero = of.expected == 0;
    std::string error = of_zero ? fmt::format("{:+.1f}", of.mean)
                                : fmt::format("{:+.3f}%", of.percent_off(of.mean));
    std::string band = of_zero ? "up to " + whole(of.most)
                               : fmt::format("{:+.0f}% to {:+.0f}%", of.percent_off(of.least),
                                             of.percent_off(of.most));
    if (of.mean == of.expected) error = "0";
    if (of.least == of.most) band = "exact";
    return {"    " + check.event,
            whole(of.expected),
            whole(of.mean),
            whole(of.lowest),
            whole(of.highest),
            error,
            band,
            verdict};
}

std::string wrapped(std::span<const std::string> names) {
    constexpr std::size_t width = 96;
    std::string text;
    std::string line;
    for (const std::string& name : names) {
        if (line.size() + name.size() > width) text += "   " + std::exchange(line, "") + '\n';
        line += ' ' + name;
    }
    return text + "   " + line;
}

void add_section(Rows& rows, Way way, std::span<const Check> checks) {
    std::map<std::string, std::vector<std::string>> skipped;
    std::string_view kernel;
    for (const Check& check : checks) {
        if (check.kernel.empty()) {
            skipped[check.reason].push_back(check.event);
            continue;
        }
        if (std::exchange(kernel, check.kernel) != check.kernel) {
            rows.push_back({fmt::format("\n{}, on {}: {}", name_of(way), kernel, check.about)});
            rows.push_back(
                {"    event", "expected", "mean", "lowest", "highest", "error", "band", "verdict"});
        }
        rows.push_back(row_of(check));
    }
    for (const auto& [reason, events] : skipped)
        rows.push_back(
            {fmt::format("\n{}, skipped: {}\n{}", name_of(way), reason, wrapped(events))});
}

// An event can be trusted if all its checks pass.
std::string conclusion(Way way, std::span<const Check> checks) {
    std::map<std::string, Verdict> verdicts;
    for (const Check& check : checks) {
        Verdict& verdict = verdicts.emplace(check.event, check.verdict).first->second;
        if (verdict != Verdict::fail && check.verdict != Verdict::pass) verdict = check.verdict;
    }
    std::map<Verdict, std::vector<std::string>> events;
    for (const auto& [event, verdict] : verdicts) events[verdict].push_back(event);
    const std::vector<std::string>& failed = events[Verdict::fail];
    return fmt::format("{:<9} events: {} passed, {} failed, {} skipped{}\n", name_of(way),
                       events[Verdict::pass].size(), failed.size(), events[Verdict::skip].size(),
                       failed.empty() ? "" : ". Do not trust:\n" + wrapped(failed));
}

std::string table(std::span<const Check> checks) {
    Rows rows;
    std::string conclusions;
    while (!checks.empty()) {
        const Way way = checks.front().way;
        const auto size = static_cast<std::size_t>(std::ranges::count(checks, way, &Check::way));
        add_section(rows, way, checks.first(size));
        conclusions += conclusion(way, checks.first(size));
        checks = checks.subspan(size);
    }
    return (report::aligned(rows, "lrrrrrll") + '\n' + conclusions).substr(1);
}

validate::Plan plan_for(const ValidateOptions& options) {
    validate::Plan plan{.model = options.model || core::Target{}.models(), .runs = options.runs};
    const Method method = options.method ? *options.method : core::method_from_environment();
    if (options.model && method == Method::hardware)
        core::Refusal{Status::invalid, "--model needs exact counting", "drop --method hardware"}
            .raise();
    if (method != Method::exact) plan.ways.push_back(Way::hardware);
    if (method != Method::hardware) plan.ways.insert(plan.ways.end(), {Way::exact, Way::modelled});
    plan.ways.push_back(Way::software);
    for (const std::string_view event : core::split_event_list(options.events))
        plan.events.emplace_back(event);
    if (plan.events.empty() && !options.events.empty())
        core::Refusal{Status::invalid, "the event list is empty", "name one, or drop -e"}.raise();
    return plan;
}

}  // namespace

int run_validate(const ValidateOptions& options) {
    // If it was ignored, the kernel would discard the status of each trial.
    std::signal(SIGCHLD, SIG_DFL);
    const std::vector<Check> checks = validate::validate(sources::catalogue(), plan_for(options));
    std::string text = options.json ? "" : table(checks);
    if (options.json)
        for (const Check& check : checks) text += json_line(check);
    write_text(STDOUT_FILENO, text);
    const auto any = [&](Verdict verdict) {
        return std::ranges::count(checks, verdict, &Check::verdict) != 0;
    };
    if (any(Verdict::fail)) return 1;
    return any(Verdict::pass) ? 0 : 2;
}

}  // namespace tallis::cli
