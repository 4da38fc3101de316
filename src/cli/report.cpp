// tallis report and tallis compare: show result files.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "cli/output.hpp"
#include "cli/profile_options.hpp"
#include "core/text.hpp"
#include "report/compare/comparison.hpp"
#include "report/file/json.hpp"
#include "report/file/storage.hpp"
#include "report/ranks/merger.hpp"
#include "report/ranks/open_job.hpp"

namespace tallis::cli {
namespace {

using report::Part;
using View = std::string (*)(const report::Recording&, const report::ViewOptions&);

template <typename Value>
struct Choice {
    std::string_view name;
    Value value;
};

constexpr auto views = std::to_array<Choice<View>>({
    {"table", report::table_view},
    {"source", report::source_view},
    {"html", report::html_view},
    {"callgrind", report::callgrind_view},
    {"folded", report::folded_view},
    {"perfetto", report::perfetto_view},
    {"csv", report::csv_view},
    {"bencher", report::bencher_view},
    {"json", [](const report::Recording& recording,
                const report::ViewOptions&) { return to_json(recording); }},
});

constexpr auto parts = std::to_array<Choice<Part>>({
    {"totals", Part::totals},
    {"regions", Part::regions},
    {"functions", Part::functions},
    {"lines", Part::lines},
    {"inlined", Part::inlined},
    {"calls", Part::calls},
    {"timeline", Part::timeline},
    {"outliers", Part::outliers},
    {"ranks", Part::ranks},
});

constexpr auto styles = std::to_array<Choice<bool>>({{"table", false}, {"markdown", true}});

template <typename Value, std::size_t Size>
Choices names_in(const std::array<Choice<Value>, Size>& choices) {
    Choices names;
    for (const Choice<Value>& choice : choices) names.push_back(choice.name);
    return names;
}

// A plural may be given in the singular.
template <typename Value, std::size_t Size>
Value choose(const std::array<Choice<Value>, Size>& choices, std::string_view word,
             const char* option) {
    for (const auto& [name, value] : choices) {
        if (core::same_name(name, word) || core::same_name(name, std::string{word} + 's'))
            return value;
    }
    core::Refusal{Status::invalid, fmt::format("{} is {}", option, core::quote(word)),
                  fmt::format("choose from {}", fmt::join(names_in(choices), ", "))}
        .raise();
}

std::string format_of(const ReportOptions& options) {
    if (options.format) return *options.format;
    const std::string extension = std::filesystem::path{options.output.value_or("")}.extension();
    for (const char* format : {"html", "csv", "folded", "callgrind"})
        if (core::same_name(extension, std::string{'.'} + format)) return format;
    return "table";
}

// A profile is most of a rank's file, and of the time to read it.
bool needs_profile(View view, const std::vector<Part>& chosen) {
    if (view == report::bencher_view) return false;
    if (chosen.empty() || (view != report::table_view && view != report::csv_view)) return true;
    return std::ranges::any_of(chosen, [](Part part) {
        return part != Part::totals && part != Part::regions && part != Part::outliers &&
               part != Part::ranks;
    });
}

void require_apart(const report::ResultFiles& files, const std::string& output) {
    std::error_code ignored;
    if (!std::filesystem::exists(output, ignored)) return;
    for (const std::string& path : files.paths) {
        if (!std::filesystem::equivalent(path, output, ignored)) continue;
        core::Refusal{Status::invalid,
                      "the report would replace the result file " + core::quote(path),
                      "give -o another name"}
            .raise();
    }
}

report::OpenedResults open_side(const std::string& name, const CompareOptions& options) {
    report::OpenedResults side = open_results(report::find_results({&name, 1}));
    if (options.highest_rank) side.recording = with_highest_counts(std::move(side.recording));
    return side;
}

// Whoever gives two names means two runs, and a run compared with itself passes every limit.
void require_two_runs(const report::OpenedResults& base, const report::OpenedResults& next,
                      const CompareOptions& options) {
    if (options.base == options.next) return;
    std::error_code error;
    std::set<std::filesystem::path> taken;
    for (const std::string& path : base.paths)
        taken.insert(std::filesystem::canonical(path, error));
    for (const std::string& path : next.paths) {
        if (!taken.contains(std::filesystem::canonical(path, error)) || error) continue;
        core::Refusal{
            Status::conflict,
            fmt::format("cannot compare: {} and {} both stand for {}", core::quote(options.base),
                        core::quote(options.next), core::quote(path)),
            "save each run under a name, or in a folder, of its own"}
            .raise();
    }
}

}  // namespace

Choices report_formats() {
    return names_in(views);
}

Choices report_parts() {
    return names_in(parts);
}

Choices comparison_formats() {
    return names_in(styles);
}

int run_report(const ReportOptions& options) {
    const View view = choose(views, format_of(options), "--format");
    report::ViewOptions chosen = options.view;
    for (std::string_view list = options.parts; !list.empty();) {
        const std::string_view word = core::take_until(list, ',');
        if (!word.empty()) chosen.parts.push_back(choose(parts, word, "--by"));
    }
    const report::ResultFiles files = report::find_results(options.files);
    if (options.output) require_apart(files, *options.output);
    const report::Recording recording =
        open_results(files, {options.job, needs_profile(view, chosen.parts)}).recording;
    if (recording.ranks && chosen.per_thread)
        core::Refusal{Status::invalid, "a merged job has its threads only as sums",
                      "give --per-thread one rank's file"}
            .raise();
    const std::string text = view(recording, chosen);
    options.output ? report::replace_file(*options.output, text) : write_text(STDOUT_FILENO, text);
    return 0;
}

int run_compare(const CompareOptions& options) {
    const report::ComparisonStyle style{choose(styles, options.format, "--format"), options.top};
    std::vector<report::Limit> limits;
    for (const std::string& text : options.limits) limits.push_back(report::parse_limit(text));
    const report::OpenedResults base = open_side(options.base, options);
    const report::OpenedResults next = open_side(options.next, options);
    const report::Comparison comparison = compare(base.recording, next.recording);
    require_two_runs(base, next, options);
    std::vector<report::Verdict> verdicts;
    try {
        verdicts = judge(comparison, limits);
    } catch (const Error&) {
        write_text(STDOUT_FILENO, comparison_text(comparison, {}, style));
        throw;
    }
    write_text(STDOUT_FILENO, comparison_text(comparison, verdicts, style));
    return std::ranges::any_of(verdicts, &report::Verdict::fails) ? limit_exceeded : 0;
}

}  // namespace tallis::cli
