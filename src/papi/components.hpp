// PAPI's components. The first has the CPU's and the kernel's events, and each other is one source.
// Unlike in PAPI, a set may mix them.
#pragma once

#include <array>
#include <string_view>

#include "papi/library.hpp"

namespace tallis::papi {

inline constexpr int cpu_component = 0;
struct Component {
    const char* name;
    const char* description;
};
inline constexpr std::array<Component, 11> components{{
    {"perf_event", "CPU events, from the PMU or counted exactly, and the kernel's"},
    {"appio", "The program's I/O calls into libc"},
    {"io", "The process's I/O, as the kernel counts it"},
    {"net", "The traffic of each network interface"},
    {"stealtime", "Time that a hypervisor took from this machine"},
    {"rapl", "Energy used by each processor package"},
    {"powercap", "The energy and the limits of each power zone"},
    {"coretemp", "Temperatures, voltages, fans and the other hwmon sensors"},
    {"infiniband", "The counters of each InfiniBand port"},
    {"sde", "Events that the program's libraries export"},
    {"sysdetect", "The device queries; it has no events"},
}};
inline constexpr const char* disabled_reason = "the program disabled its component";
inline constexpr int available_granularities = PAPI_GRN_THR | PAPI_GRN_PROC | PAPI_GRN_SYS;

inline void require_component(int index) {
    require(index >= 0 && index < std::ssize(components), PAPI_ENOCMP);
}

// That of a source, or of a name that begins with one. The CPU's has all the rest.
int component_of(std::string_view name);

bool is_disabled(int component = cpu_component);
inline void require_enabled(int component) {
    require(!is_disabled(component), PAPI_ECMP_DISABLED, disabled_reason);
}

int available_domains();
// How many CPU events count at once without taking turns, and how many with.
int counter_count(int component = cpu_component);
int multiplexed_counter_count();

// In the caller's layout, which may not be that of this type.
PAPI_component_info_t* component_info(int component);

}  // namespace tallis::papi
