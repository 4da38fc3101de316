#include "sources/appio/appio_source.hpp"

#include "core/method.hpp"
#include "sources/appio/appio_session.hpp"
#include "sources/appio/events.hpp"
#include "sources/appio/hooking.hpp"

namespace tallis::sources {

AppioSource::AppioSource() : Source{"appio", appio::list_events()} {}

std::vector<std::string> AppioSource::discover() const {
    std::vector<std::string> names;
    for (const core::NativeEvent& event : events()) names.push_back(event.name);
    return names;
}

std::optional<core::Refusal> AppioSource::check(const core::NativeEvent& event,
                                                const core::Target& target) const {
    if (event.modes != core::Modes::unspecified) return core::has_no_modes();
    return target.command ? appio::check_auditor() : appio::check_libc();
}

std::unique_ptr<core::Session> AppioSource::open(std::span<const core::NativeEvent> events,
                                                 const core::Target& target) const {
    return std::make_unique<appio::AppioSession>(events, target);
}

}  // namespace tallis::sources
