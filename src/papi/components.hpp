// PAPI's components. There is one, the CPU's, and it serves the events of every source.
#pragma once

#include <string_view>

#include "papi/library.hpp"

namespace tallis::papi {

inline constexpr int cpu_component = 0;
inline constexpr const char* cpu_component_name = "perf_event";
inline constexpr const char* disabled_reason = "the program disabled the perf_event component";
inline constexpr int available_granularities = PAPI_GRN_THR | PAPI_GRN_PROC | PAPI_GRN_SYS;

inline void require_component(int index) {
    require(index == cpu_component, PAPI_ENOCMP);
}

bool is_disabled();
inline void require_enabled() {
    require(!is_disabled(), PAPI_ECMP_DISABLED, disabled_reason);
}

int available_domains();
// How many CPU events count at once without taking turns, and how many with.
int counter_count();
int multiplexed_counter_count();

// In the caller's layout, which may not be that of this type.
PAPI_component_info_t* component_info();

}  // namespace tallis::papi
