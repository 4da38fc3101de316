#include "papi/region_events.hpp"

#include <algorithm>

#include "core/event_name.hpp"

namespace tallis::papi {
namespace {

class Choice {
public:
    // Throws if it cannot be counted beside those before it.
    void add(std::string_view written) {
        const std::size_t equals = written.rfind('=');
        const std::string_view type =
            equals != std::string_view::npos ? core::trimmed(written.substr(equals + 1)) : "";
        const bool instant = core::same_name(type, "instant");
        if (instant || core::same_name(type, "delta")) written = written.substr(0, equals);
        Event event = event_named(written);
        // In a report, `cycles` is the clock.
        if (event.name == "cycles") event.name = "perf::CYCLES";
        const auto repeats = [&](const RegionEvent& other) {
            return core::same_name(other.event.name, event.name);
        };
        if (std::any_of(events.begin(), events.end(), repeats)) return;
        trial_.check(add_to(trial_, event));
        const bool is_level = instant || examine(event).instant;
        events.push_back({std::move(event), is_level});
    }

    void add_if_it_works(const char* name) {
        answered([&] { add(name); });
    }

    std::vector<RegionEvent> events;

private:
    CoreSet trial_ = new_region_set();
};

// As a line of a job script may leave it, with its quotes. Those of "A","B" are not one pair.
std::string_view unquoted(std::string_view text) {
    const bool quoted = text.size() > 1 && text.find(text.front(), 1) == text.size() - 1 &&
                        (text.front() == '"' || text.front() == '\'');
    return quoted ? text.substr(1, text.size() - 2) : text;
}

std::string_view events_setting() {
    return core::trimmed(unquoted(setting("PAPI_EVENTS")));
}

}  // namespace

bool regions_are_off() {
    return events_setting().empty() ? tallis_regions_are_measured() != 0
                                    : core::same_name(events_setting(), "NONE");
}

CoreSet new_region_set() {
    CoreSet set;
    if (setting("PAPI_MULTIPLEX") == "1") set.check(tallis_set_multiplexing(set.get(), 1));
    return set;
}

std::vector<RegionEvent> choose_region_events() {
    Choice choice;
    const auto asked = core::split_event_list(events_setting());
    for (const std::string_view name : asked) {
        try {
            choice.add(unquoted(name));
        } catch (const Failure& failure) {
            const std::string cause = failure.what();
            const bool names_it = cause.find(name) != std::string::npos;
            warn("an event of PAPI_EVENTS is left out" +
                 (names_it ? "" : ", " + core::quote(name)) + ": " + cause);
        }
    }
    if (choice.events.empty()) {
        if (!asked.empty())
            warn("no event of PAPI_EVENTS is left, so the default ones are counted.");
        for (const char* name : {"perf::TASK-CLOCK", "PAPI_TOT_INS", "PAPI_TOT_CYC"})
            choice.add_if_it_works(name);
        // With a PMU, an event that only translation serves would slow the whole program.
        const auto is_exact = [](const char* name) {
            return examine({.spelling = name}).origin == TALLIS_ORIGIN_EXACT;
        };
        for (const char* name : {"PAPI_FP_INS", "PAPI_FP_OPS"})
            if (is_exact(name) == is_exact("PAPI_TOT_INS")) choice.add_if_it_works(name);
    }
    if (setting("PAPI_HL_VERBOSE") == "1")
        for (const RegionEvent& chosen : choice.events) warn("regions count " + chosen.event.name);
    return std::move(choice.events);
}

}  // namespace tallis::papi
