// tallis report and tallis compare: show result files.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "cli/output.hpp"
#include "cli/profile_options.hpp"
#include "core/text.hpp"
#include "report/compare/comparison.hpp"
#include "report/file/json.hpp"
#include "report/file/storage.hpp"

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
});

constexpr auto styles = std::to_array<Choice<bool>>({{"table", false}, {"markdown", true}});

// A plural may be given in the singular.
template <typename Value, std::size_t Size>
Value choose(const std::array<Choice<Value>, Size>& choices, std::string_view word,
             const char* option) {
    std::vector<std::string_view> names;
    for (const auto& [name, value] : choices) {
        if (core::same_name(name, word) || core::same_name(name, std::string{word} + 's'))
            return value;
        names.push_back(name);
    }
    core::Refusal{Status::invalid, fmt::format("{} is {}", option, core::quote(word)),
                  fmt::format("choose from {}", fmt::join(names, ", "))}
        .raise();
}

std::string format_of(const ReportOptions& options) {
    if (options.format) return *options.format;
    const std::string extension = std::filesystem::path{options.output.value_or("")}.extension();
    for (const char* format : {"html", "csv", "folded", "callgrind"})
        if (core::same_name(extension, std::string{'.'} + format)) return format;
    return "table";
}

}  // namespace

int run_report(const ReportOptions& options) {
    const View view = choose(views, format_of(options), "--format");
    report::ViewOptions chosen = options.view;
    for (std::string_view list = options.parts; !list.empty();) {
        const std::string_view word = core::take_until(list, ',');
        if (!word.empty()) chosen.parts.push_back(choose(parts, word, "--by"));
    }
    std::error_code ignored;
    if (options.output && std::filesystem::equivalent(options.file, *options.output, ignored)) {
        core::Refusal{Status::invalid,
                      "the report would replace the result file " + core::quote(options.file),
                      "give -o another name"}
            .raise();
    }
    const std::string text = view(report::load(options.file), chosen);
    options.output ? report::replace_file(*options.output, text) : write_text(STDOUT_FILENO, text);
    return 0;
}

int run_compare(const CompareOptions& options) {
    const report::ComparisonStyle style{choose(styles, options.format, "--format"), options.top};
    std::vector<report::Limit> limits;
    for (const std::string& text : options.limits) limits.push_back(report::parse_limit(text));
    const report::Recording base = report::load(options.base);
    const report::Comparison comparison = compare(base, report::load(options.next));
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
