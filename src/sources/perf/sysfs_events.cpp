#include "sources/perf/sysfs_events.hpp"

#include <linux/perf_event.h>

#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace tallis::sources::perf {
namespace {

// Arm's driver opens any code, and one that the core lacks stays at 0. For the architecture's
// common codes, the core says which it has, and sysfs shows only those.
bool lacks_common_event(const Pmu& pmu, std::uint64_t code) {
    if (!pmu.name.starts_with("armv") || (code & ~std::uint64_t{0x403f}) != 0) return false;
    for (const std::string& event : pmu.events()) {
        const std::string terms = pmu.file("events/" + event);
        if (core::parse_number(terms.substr(terms.find('=') + 1)) == code) return false;
    }
    return true;
}

// Values are whole numbers, so a large unit gives way to a small one.
void take_unit(const Pmu& pmu, const std::string& event, Encoding& encoding) {
    const std::string scale = pmu.file("events/" + event + ".scale");
    const std::string unit = pmu.file("events/" + event + ".unit");
    encoding.scale = 1;
    std::from_chars(scale.data(), scale.data() + scale.size(), encoding.scale);
    if (unit == "Joules") {
        encoding.unit = "uJ";
        encoding.scale *= 1e6;
    } else if (unit == "MiB" || core::same_name(unit, "bytes")) {
        encoding.unit = "bytes";
        if (unit == "MiB") encoding.scale *= 1U << 20U;
    } else if (!unit.empty()) {
        encoding.description += ", in " + core::printable(unit);
    }
    // The kernel prints 64 bytes as 6.103515625e-5 MiB, but cuts some other factors short.
    if (std::abs(encoding.scale / std::round(encoding.scale) - 1) < 1e-9)
        encoding.scale = std::round(encoding.scale);
    if (pmu.file("events/" + event + ".snapshot") == "1") {
        encoding.refusal = {Status::unavailable, "it is a level, not a running count",
                            "choose an event that counts up"};
    }
}

void add_terms(const Pmus& pmus, const Pmu& pmu, std::string_view terms, Encoding& encoding) {
    add_part(pmus, pmu, pmu.encode(terms), encoding);
    encoding.description = pmu.kind == Kind::machine
                               ? "Counted for the whole machine by " + pmu.name
                               : "An event of the PMU " + pmu.name;
    while (!terms.empty())
        if (const auto event = pmu.find_event(core::take_until(terms, ',')))
            take_unit(pmu, *event, encoding);
}

}  // namespace

void add_part(const Pmus& pmus, const Pmu& pmu, const Configs& configs, Encoding& encoding) {
    const std::size_t core_types = pmus.cores().size();
    const bool on_core = pmu.kind == Kind::core;
    // With one type of core, all its events count anywhere, and so may share a group.
    encoding.parts.push_back(
        {pmu.type, configs, 0, on_core && core_types < 2 ? std::vector<int>{} : pmu.cpus});
    encoding.kind = pmu.type == PERF_TYPE_SOFTWARE ? Kind::software : pmu.kind;
    encoding.in_kernel = pmu.type == PERF_TYPE_TRACEPOINT;
    encoding.unfiltered = !on_core && pmu.type >= PERF_TYPE_MAX;
    encoding.one_core_type = on_core && encoding.parts.size() < core_types;
    if (on_core && lacks_common_event(pmu, configs[0])) {
        encoding.refusal = {Status::unavailable, "this processor does not implement it",
                            "choose one that `tallis list` shows"};
    }
}

Encoding encode_terms(const Pmus& pmus, std::string_view pmu, std::string_view terms) {
    Encoding encoding;
    for (const Pmu* box : pmus.named(pmu)) add_terms(pmus, *box, terms, encoding);
    if (!encoding.parts.empty()) return encoding;
    return {.kind = core::same_name(pmu, "cpu") ? Kind::core : Kind::machine,
            .refusal = core::Refusal{Status::unavailable,
                                     "this machine has no PMU named " + core::quote(pmu),
                                     "choose one in /sys/bus/event_source/devices"}};
}

std::optional<Encoding> find_core_event(const Pmus& pmus, std::string_view name) {
    Encoding encoding;
    for (const Pmu* pmu : pmus.cores())
        if (const auto event = pmu->find_event(name)) add_terms(pmus, *pmu, *event, encoding);
    return encoding.parts.empty() ? std::nullopt : std::optional{encoding};
}

std::vector<std::string> sysfs_names(const Pmus& pmus) {
    std::vector<std::string> names;
    for (const Pmu& pmu : pmus.all()) {
        for (const std::string& event : pmu.events())
            if (pmu.file("events/" + event).find('?') == std::string::npos)
                names.push_back(pmu.name + '/' + event + '/');
    }
    return names;
}

}  // namespace tallis::sources::perf
