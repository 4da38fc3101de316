// The events that the high-level calls count.
#pragma once

#include <vector>

#include "papi/events.hpp"

namespace tallis::papi {

struct RegionEvent {
    Event event;
    bool instant = false;
};

// Those of PAPI_EVENTS that count together, with one message for each of the others. If that leaves
// none, a choice that works on this machine.
std::vector<RegionEvent> choose_region_events();

// An empty set, multiplexed if PAPI_MULTIPLEX says so.
CoreSet new_region_set();

// Whether PAPI_EVENTS is NONE, or is not set while Tallis counts the regions for its own file.
bool regions_are_off();

}  // namespace tallis::papi
