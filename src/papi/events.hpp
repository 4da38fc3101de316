// PAPI's codes and names, and the core's event or formula behind each.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "papi/library.hpp"

namespace tallis::papi {

struct Event {
    int code = 0;
    std::string name;
    std::string spelling;  // the core's name for it
    int component = 0;

    // Only if the user defined it.
    std::string formula;
    std::string description;
    std::string label;
    std::string note;
};

// Whether and how a new set would count an event.
struct Verdict {
    int error = PAPI_OK;
    std::string refusal;
    std::string description;
    std::string unit;
    std::string formula;  // empty if it is refused
    tallis_origin origin = TALLIS_ORIGIN_EXACT;
    bool instant = false;
    bool real = false;
};

// These two throw Failure. A native event gets its code when it is first named.
Event event_with_code(int code);
Event event_named(std::string_view name);

Verdict examine(const Event& event);
bool is_countable(const std::string& spelling);
tallis_status add_to(const CoreSet& set, const Event& event);

// The next code of the same kind, or with `first` the first. A native one can be counted.
// The first of a kind is in that component, and each next in its own.
std::optional<int> following(int code, bool first = false, int component = 0);
// PAPI_PRESET_BIT_*, and 0 for any other kind of event.
unsigned classes_of(int code);

// It takes the place of a preset or a user-defined event of the same name.
void define(Event event);

// The core's name for what libpfm4 calls `perf::PERF_COUNT_SW_PAGE_FAULTS:u=1`.
std::string core_spelling(std::string_view name);

}  // namespace tallis::papi
