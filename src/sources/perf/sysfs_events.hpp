// Events that sysfs names or that are spelled in its fields: `cpu/event=0xc0/`,
// `power/energy-pkg/`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sources/perf/encoding.hpp"
#include "sources/perf/pmus.hpp"

namespace tallis::sources::perf {

// On each PMU that the name stands for; refused if there is none. Throws Error for a bad term.
Encoding encode_terms(const Pmus& pmus, std::string_view pmu, std::string_view terms);
// A core's event needs no PMU before its name.
std::optional<Encoding> find_core_event(const Pmus& pmus, std::string_view name);
void add_part(const Pmus& pmus, const Pmu& pmu, const Configs& configs, Encoding& encoding);

// `pmu/event/` for each event that needs no further term.
std::vector<std::string> sysfs_names(const Pmus& pmus);

}  // namespace tallis::sources::perf
