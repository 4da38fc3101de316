// Events that mean the same on every processor, and each processor's formula for them, from
// data/processors.txt.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.hpp"
#include "sources/perf/pmus.hpp"

namespace tallis::sources::perf {

// The kind of an EventCode that only a formula can count.
inline constexpr std::uint32_t portable_kind = 0xffff'fffe;

struct NativeCode {
    std::string_view name;  // libpfm4's
    std::string_view raw;   // `r81d0`
};

struct ProcessorFamily {
    std::string_view name;
    std::string_view pattern;      // for processor_matches
    std::string_view libpfm_pmus;  // separated by spaces; the tests check the codes against each
    std::vector<NativeCode> codes;
    std::map<std::string_view, std::string> formulas;  // over raw codes and other events
};

// Those that no list has yet, and those that exact counting also serves.
std::vector<core::NativeEvent> portable_events();
std::vector<ProcessorFamily> processor_families();
// Empty for a processor that no family takes in.
ProcessorFamily family_of(const std::string& identity);
// The first `pmu/event/` that stands for a whole-machine event and that sysfs has; else empty.
std::string_view machine_formula(std::string_view event, const Pmus& pmus);

}  // namespace tallis::sources::perf
