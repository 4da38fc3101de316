#include "sources/perf/perf_source.hpp"

#include <algorithm>
#include <cerrno>

#include "sources/perf/encoder.hpp"
#include "sources/perf/kernel.hpp"
#include "sources/perf/named_events.hpp"
#include "sources/perf/perf_session.hpp"
#include "sources/perf/places.hpp"
#include "sources/perf/pmu_probe.hpp"

namespace tallis::sources {
namespace {

using perf::Kind;

// Somewhere that the target would count this part, if there is such a place.
std::optional<perf::Place> place_for(const perf::Encoding& encoding, const perf::Part& part,
                                     const perf::Places& places) {
    if (encoding.kind == Kind::machine) return perf::Place{-1, part.cpus.front()};
    for (const perf::Place& place : places.all()) {
        if (place.cpu < 0 || part.cpus.empty() ||
            std::binary_search(part.cpus.begin(), part.cpus.end(), place.cpu))
            return place;
    }
    return std::nullopt;
}

std::optional<core::Refusal> try_opening(const perf::Encoding& encoding, core::Modes modes,
                                         const core::Target& target) {
    const perf::Places places{target};
    bool opened = false;
    for (const perf::Part& part : encoding.parts) {
        const std::optional<perf::Place> place = place_for(encoding, part, places);
        if (!place) continue;
        perf_event_attr attributes = perf::attributes_of(encoding, part, modes);
        // The same permissions apply, and this one does not make the kernel patch in a hook.
        if (encoding.kind == Kind::software) attributes.config = PERF_COUNT_SW_DUMMY;
        // One thread of a process may end at any time.
        if (!perf::open_event(attributes, *place) && (errno != ESRCH || places.all().size() == 1))
            return perf::explain_failure(errno, attributes, *place, perf::paranoia());
        opened = true;
    }
    if (opened) return std::nullopt;
    return core::Refusal{Status::unavailable, "none of those CPUs has this event's PMU",
                         "choose CPUs of that type"};
}

}  // namespace

PerfSource::PerfSource() : Source{"perf", perf::named_events()} {}

std::optional<core::NativeEvent> PerfSource::decode(std::string_view name) const {
    return perf::raw_event(name);
}

std::optional<core::Refusal> PerfSource::check(const core::NativeEvent& event,
                                               const core::Target& target) const {
    if (event.method == Method::hardware) {
        if (auto refusal = perf::check_pmu()) return refusal;
    } else if (event.modes != core::Modes::unspecified && !event.has_modes) {
        return core::Refusal{Status::unavailable, "the kernel does not split it by mode",
                             "drop the modifier; user_time and system_time split CPU time"};
    }
    return try_opening(perf::encoder().encode(event.code), event.modes, target);
}

std::unique_ptr<core::Session> PerfSource::open(std::span<const core::NativeEvent> events,
                                                const core::Target& target) const {
    std::vector<perf::EncodedEvent> encoded;
    for (const core::NativeEvent& event : events)
        encoded.push_back({perf::encoder().encode(event.code), event.modes, event.group});
    return std::make_unique<perf::PerfSession>(std::move(encoded), target);
}

}  // namespace tallis::sources
