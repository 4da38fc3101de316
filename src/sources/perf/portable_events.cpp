#include "sources/perf/portable_events.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "sources/perf/processor.hpp"

namespace tallis::sources::perf {
namespace {

using Row = std::array<std::string_view, 3>;

// The lines that begin with `kind`, without it.
std::vector<Row> rows_of(std::string_view kind) {
    constexpr std::string_view table =
#include "processors.inc"
        ;
    std::vector<Row> rows;
    for (std::string_view line : core::data_lines(table)) {
        if (core::take_until(line, '|') != kind) continue;
        rows.push_back(
            {core::take_until(line, '|'), core::take_until(line, '|'), core::trimmed(line)});
    }
    return rows;
}

bool has_word(std::string_view words, std::string_view word) {
    while (!words.empty())
        if (core::take_until(words, ' ') == word) return true;
    return false;
}

std::string with_raw_codes(std::string_view formula, const std::vector<NativeCode>& codes) {
    std::string result;
    while (!formula.empty()) {
        const std::string_view word = core::take_until(formula, ' ');
        const auto code = std::find_if(codes.begin(), codes.end(),
                                       [&](const NativeCode& known) { return known.name == word; });
        result.append(result.empty() ? "" : " ").append(code != codes.end() ? code->raw : word);
    }
    return result;
}

ProcessorFamily load_family(const Row& processor) {
    ProcessorFamily family{
        .name = processor[0], .pattern = processor[2], .libpfm_pmus = processor[1]};
    for (const auto& [families, raw, name] : rows_of("code"))
        if (has_word(families, family.name)) family.codes.push_back({name, raw});
    for (const auto& [families, event, formula] : rows_of("formula"))
        if (has_word(families, family.name))
            family.formulas[event] = with_raw_codes(formula, family.codes);
    return family;
}

}  // namespace

std::vector<core::NativeEvent> portable_events() {
    std::vector<core::NativeEvent> events;
    for (const auto& [name, unit, description] : rows_of("event")) {
        // Only what is counted for the whole machine has a unit, and it needs no core's PMU.
        events.push_back({.name = std::string{name},
                          .description = std::string{description},
                          .unit = unit,
                          .code{portable_kind, events.size()},
                          .method = unit.empty() ? Method::hardware : Method::automatic});
    }
    return events;
}

std::vector<ProcessorFamily> processor_families() {
    std::vector<ProcessorFamily> families;
    for (const Row& processor : rows_of("processor")) families.push_back(load_family(processor));
    return families;
}

ProcessorFamily family_of(const std::string& identity) {
    for (const Row& processor : rows_of("processor"))
        if (processor_matches(processor[2], identity)) return load_family(processor);
    return {};
}

std::string_view machine_formula(std::string_view event, const Pmus& pmus) {
    for (const auto& [name, spelling, unused] : rows_of("sysfs")) {
        if (name != event) continue;
        std::string_view rest = spelling;
        const std::vector<const Pmu*> boxes = pmus.named(core::take_until(rest, '/'));
        if (!boxes.empty() && boxes.front()->find_event(core::take_until(rest, '/')))
            return spelling;
    }
    return {};
}

}  // namespace tallis::sources::perf
