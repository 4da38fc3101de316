#include "pmc/control_word.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "pmc/pmc.hpp"
#include "sources/perf/encoder.hpp"
#include "sources/perf/named_events.hpp"
#include "sources/perf/processor.hpp"

namespace tallis::pmc {
namespace {

namespace perf = sources::perf;

struct WordField {
    perf::Field bits;
    std::string_view meaning;
};

struct Layout {
    std::string_view name;
    std::vector<WordField> fields;
    std::vector<std::pair<std::string_view, std::uint64_t>> generic_codes;
    std::uint64_t code_mask = 0;  // the bits that a raw perf event sets
};

WordField field(const char* name, const std::string& bits, std::string_view meaning) {
    return {perf::Field::parse(name, "config:" + bits).value(), meaning};
}

Layout x86_layout(bool amd) {
    Layout layout{
        .name = amd ? "amd" : "intel",
        .fields{field("event", amd ? "0-7,32-35" : "0-7", "the event"),
                field("umask", "8-15", "its unit mask"), field("usr", "16", "count in user mode"),
                field("os", "17", "count in kernel mode"),
                field("edge", "18", "count only beginnings"),
                field("int", "20", "interrupt on overflow"), field("en", "22", "enabled"),
                field("inv", "23", "count below the threshold instead"),
                field("cmask", "24-31", "count cycles with at least this many")},
        .generic_codes{{"instructions", 0xc0}},
        .code_mask = amd ? 0xf'ff84'ffffUL : 0xffa4'ffffUL};
    const auto add = [](auto& list, std::decay_t<decltype(list)> more) {
        list.insert(list.end(), more.begin(), more.end());
    };
    if (amd) {
        add(layout.fields,
            {field("guest", "40", "count in guests"), field("host", "41", "count in the host")});
        add(layout.generic_codes, {{"cycles", 0x76}, {"branches", 0xc2}, {"branch-misses", 0xc3}});
    } else {
        add(layout.fields, {field("pc", "19", "toggle a pin"),
                            field("any", "21", "count the sibling thread too")});
        add(layout.generic_codes, {{"cycles", 0x3c},
                                   {"branches", 0xc4},
                                   {"branch-misses", 0xc5},
                                   {"cache-references", 0x4f2e},
                                   {"cache-misses", 0x412e}});
    }
    return layout;
}

Layout arm_layout() {
    return {
        .name = "arm",
        .fields{field("event", "0-15", "the event"),
                field("mt", "25", "count the sibling threads too"),
                field("m", "26", "invert p for EL3"), field("nsh", "27", "count in EL2"),
                field("nsu", "28", "invert u in the non-secure state"),
                field("nsk", "29", "invert p in the non-secure state"),
                field("u", "30", "leave out user mode"), field("p", "31", "leave out kernel mode")},
        .generic_codes{
            {"instructions", 0x08}, {"cycles", 0x11}, {"branches", 0x21}, {"branch-misses", 0x22}},
        .code_mask = 0xffff};
}

std::string_view native_layout() {
    const std::string identity = perf::processor_identity();
    if (identity.starts_with("0x")) return "arm";
    return identity.starts_with("AuthenticAMD") || identity.starts_with("Hygon") ? "amd" : "intel";
}

Layout layout_named(std::string_view name) {
    if (name.empty()) name = native_layout();
    if (core::same_name(name, "arm")) return arm_layout();
    if (core::same_name(name, "amd") || core::same_name(name, "intel"))
        return x86_layout(core::same_name(name, "amd"));
    core::Refusal{Status::invalid, core::quote(name) + " is no layout", "use intel, amd or arm"}
        .raise();
}

std::uint64_t word_of(const Layout& layout, std::uint64_t code, bool user, bool kernel) {
    const auto bit = [](bool on, unsigned position) { return std::uint64_t{on} << position; };
    code &= layout.code_mask;
    if (layout.name == "arm") return code | bit(!user, 30) | bit(!kernel, 31);
    return code | bit(user, 16) | bit(kernel, 17) | bit(true, 20) | bit(true, 22);
}

std::optional<std::uint64_t> generic_code(const Layout& layout, std::string_view event) {
    for (const auto& [name, code] : layout.generic_codes)
        if (core::same_name(name, event)) return code;
    return std::nullopt;
}

std::uint64_t from_fields(const Layout& layout, std::string_view terms) {
    perf::Configs word{};
    while (!terms.empty()) {
        std::string_view value = core::take_until(terms, ',');
        if (value.empty()) continue;
        const bool bare = value.find('=') == std::string_view::npos;
        const std::string_view name = core::take_until(value, '=');
        const auto number = bare ? 1 : core::parse_number(value);
        std::string known;
        bool placed = false;
        for (const auto& [bits, meaning] : layout.fields) {
            placed =
                placed || (core::same_name(bits.name, name) && number && bits.put(*number, word));
            known += (known.empty() ? "" : ", ") + bits.name + " (" +
                     std::to_string(std::popcount(bits.mask)) + ')';
        }
        if (placed) continue;
        core::Refusal{Status::invalid,
                      "cannot set " + core::quote(name) + " to " + core::quote(bare ? "1" : value),
                      "the fields, with their bits, are " + known}
            .raise();
    }
    return word[0];
}

std::optional<std::uint64_t> native_code(std::string_view name) {
    const std::optional<core::NativeEvent> event = perf::encoder().decode(name);
    if (!event) return std::nullopt;
    const perf::Encoding encoding = perf::encoder().encode(event->code);
    if (encoding.refusal) encoding.refusal->raise();
    const perf::Part& part = perf::part_on(encoding, sched_getcpu());
    const bool coded = part.type == PERF_TYPE_RAW || part.type >= PERF_TYPE_MAX;
    return encoding.kind == perf::Kind::core && coded ? std::optional{part.configs[0]}
                                                      : std::nullopt;
}

std::uint64_t from_event(const Layout& layout, std::string_view text) {
    const core::EventName event = core::parse_event_name(text);
    std::optional<std::uint64_t> code = generic_code(layout, event.name);
    if (const auto raw = perf::raw_event(event.name)) code = raw->code.config;
    if (!code && layout.name == native_layout()) code = native_code(event.name);
    if (!code || (*code & ~layout.code_mask) != 0) {
        core::Refusal{Status::unknown_event,
                      core::quote(text) + " is no single event of the " + std::string{layout.name} +
                          " layout",
                      "give fields, as in event=0xc0,usr, or an event of `tallis list --native`"}
            .raise();
    }
    return word_of(layout, *code, event.modes != core::Modes::kernel, includes_kernel(event.modes));
}

std::vector<std::string> names_for(const Layout& layout, std::uint64_t code) {
    std::vector<std::string> names;
    for (const auto& [name, known] : layout.generic_codes)
        if (known == code) names.emplace_back(name);
    if (layout.name != native_layout()) return names;
    for (const std::string& name : perf::encoder().discover()) {
        try {
            if (native_code(name) == code) names.push_back(name);
        } catch (const Error&) {  // an event that this machine cannot encode is not the one
        }
    }
    return names;
}

Report describe(const Layout& layout, std::uint64_t word) {
    Report report;
    report.about("control word");
    report.word("word", word, "in the " + std::string{layout.name} + " layout");
    const std::uint64_t code = word & layout.code_mask;
    const std::string digits = hexadecimal(code).substr(2);
    report.text("raw event",
                'r' + digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 4)));
    const std::vector<std::string> names = names_for(layout, code);
    for (const std::string& name : names) report.text("name", name);
    if (names.empty()) report.unknown("name", "no event that Tallis knows here has that code.");

    report.about("fields");
    std::uint64_t others = word;
    for (const auto& [bits, meaning] : layout.fields) {
        const std::uint64_t value = bits.get({word});
        report.number(bits.name, value, std::string{meaning});
        if (const int size = std::popcount(bits.mask); size > 1)
            report.items.back().text =
                "0x" + hexadecimal(value).substr(static_cast<std::size_t>(18 - size / 4));
        others &= ~bits.mask;
    }
    if (others != 0) report.word("other bits", others, "reserved, or particular to a model");
    return report;
}

}  // namespace

std::optional<std::uint64_t> control_word_for(const perf_event_attr& attributes) {
    const Layout layout = layout_named("");
    const auto word = [&](std::uint64_t code) {
        return word_of(layout, code, !attributes.exclude_user, !attributes.exclude_kernel);
    };
    if (attributes.type != PERF_TYPE_HARDWARE && attributes.type != PERF_TYPE_HW_CACHE)
        return word(attributes.config);
    const core::EventCode generic{attributes.type, attributes.config & PERF_HW_EVENT_MASK};
    for (const core::NativeEvent& event : perf::named_events()) {
        if (event.code != generic) continue;
        if (const auto code = generic_code(layout, event.name)) return word(*code);
    }
    return std::nullopt;
}

Report encode(std::string_view fields_or_event, std::string_view layout_name) {
    const Layout layout = layout_named(layout_name);
    const bool is_fields = fields_or_event.find_first_of("=,") != std::string_view::npos &&
                           fields_or_event.find_first_of("/:") == std::string_view::npos;
    return describe(layout, is_fields ? from_fields(layout, fields_or_event)
                                      : from_event(layout, fields_or_event));
}

Report decode(std::uint64_t word, std::string_view layout) {
    return describe(layout_named(layout), word);
}

}  // namespace tallis::pmc
