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

std::optional<core::Refusal> try_opening(const perf::Encoding& encoding, core::Modes modes,
                                         const core::Target& target) {
    if (encoding.kind == Kind::machine && !target.attachment.cgroup.empty())
        return core::Refusal{Status::unavailable, "it counts for the whole machine",
                             "drop the cgroup"};
    const perf::Places places{target};
    bool opened = false;
    for (const perf::Part& part : encoding.parts) {
        const std::vector<perf::Place> candidates =
            encoding.kind == Kind::machine ? perf::machine_places(part.cpus, target) : places.all();
        const auto place = std::find_if(candidates.begin(), candidates.end(),
                                        [&](perf::Place one) { return part.counts_on(one.cpu); });
        if (place == candidates.end()) continue;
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
                         "choose CPUs in its `cpus` or `cpumask` file, or all of them"};
}

std::vector<core::NativeEvent> listed_events() {
    std::vector<core::NativeEvent> events = perf::named_events();
    for (core::NativeEvent& event : perf::portable_events()) events.push_back(std::move(event));
    return events;
}

}  // namespace

PerfSource::PerfSource() : Source{"perf", listed_events()} {}

std::optional<core::NativeEvent> PerfSource::decode(std::string_view name) const {
    return perf::encoder().decode(name);
}

std::vector<std::string> PerfSource::discover() const {
    return perf::encoder().discover();
}

std::string_view PerfSource::formula_of(const core::NativeEvent& event) const {
    return perf::encoder().formula_of(event);
}

std::optional<core::Refusal> PerfSource::check(const core::NativeEvent& event,
                                               const core::Target& target) const {
    // Only a spelled event can be of the hardware method and not need the PMU.
    const auto needs_pmu = [&] {
        return event.code.spelling.empty() || perf::encoder().encode(event.code).kind == Kind::core;
    };
    if (event.method == Method::hardware && needs_pmu()) {
        if (auto refusal = perf::check_pmu()) return refusal;
    } else if (event.modes != core::Modes::unspecified && !event.has_modes) {
        return core::Refusal{
            Status::unavailable, "the kernel does not split it by mode",
            "drop the modifier or the domain; user_time and system_time split CPU time"};
    }
    if (!formula_of(event).empty()) return std::nullopt;
    const perf::Encoding encoding = perf::encoder().encode(event.code);
    return encoding.refusal ? encoding.refusal : try_opening(encoding, event.modes, target);
}

std::unique_ptr<core::Session> PerfSource::open(std::span<const core::NativeEvent> events,
                                                const core::Target& target) const {
    std::vector<perf::EncodedEvent> encoded;
    for (const core::NativeEvent& event : events)
        encoded.push_back({perf::encoder().encode(event.code), event.modes, event.group});
    return std::make_unique<perf::PerfSession>(std::move(encoded), target);
}

}  // namespace tallis::sources
