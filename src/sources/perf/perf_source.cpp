#include "sources/perf/perf_source.hpp"

#include <cerrno>

#include "sources/perf/kernel.hpp"
#include "sources/perf/named_events.hpp"
#include "sources/perf/perf_session.hpp"
#include "sources/perf/pmu_probe.hpp"

namespace tallis::sources {
namespace {

std::optional<core::Refusal> try_opening(const perf_event_attr& attributes) {
    if (perf::open_event(attributes)) return std::nullopt;
    return perf::explain_failure(errno, attributes, perf::paranoia());
}

}  // namespace

PerfSource::PerfSource() : Source{"perf", perf::named_events()} {}

std::optional<core::NativeEvent> PerfSource::decode(std::string_view name) const {
    return perf::raw_event(name);
}

std::optional<core::Refusal> PerfSource::check(const core::NativeEvent& event,
                                               const core::Target& /*target*/) const {
    perf_event_attr attributes = perf::attributes_of(event);
    if (event.method == Method::hardware) {
        if (auto refusal = perf::check_pmu()) return refusal;
        return try_opening(attributes);
    }
    if (event.modes != core::Modes::unspecified && !perf::tells_modes_apart(event.code)) {
        return core::Refusal{Status::unavailable, "the kernel does not split it by mode",
                             "drop the modifier; user_time and system_time split CPU time"};
    }
    // The same permissions apply, and this one does not make the kernel patch in a hook.
    attributes.config = PERF_COUNT_SW_DUMMY;
    return try_opening(attributes);
}

std::unique_ptr<core::Session> PerfSource::open(std::span<const core::NativeEvent> events,
                                                const core::Target& target) const {
    return std::make_unique<perf::PerfSession>(events, target);
}

}  // namespace tallis::sources
