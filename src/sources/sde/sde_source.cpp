#include "sources/sde/sde_source.hpp"

#include "core/method.hpp"
#include "sources/sde/sde_session.hpp"

namespace tallis::sources {
namespace {

core::NativeEvent event_of(const std::string& name, const tallis_export& event) {
    return {
        .name = name,
        .description = event.description.empty() ? "Exported by the program" : event.description,
        .unit = event.unit,
        .code{.spelling = name},
        .can_overflow = event.read == nullptr && !event.combination,
        .instant = (event.flags & (TALLIS_EXPORT_INSTANT | TALLIS_EXPORT_OBJECT)) != 0,
        .real = (event.flags & TALLIS_EXPORT_REAL) != 0,
        .perturbable = false};
}

}  // namespace

std::vector<std::string> SdeSource::discover() const {
    const std::lock_guard guard{sde::registry().lock};
    std::vector<std::string> names;
    for (const auto& [name, event] : sde::registry().events)
        if (event.is_exported()) names.push_back(name);
    if (names.empty()) names.emplace_back(core::no_events);
    return names;
}

std::optional<core::NativeEvent> SdeSource::decode(std::string_view name) const {
    const std::lock_guard guard{sde::registry().lock};
    const auto& events = sde::registry().events;
    if (const auto found = events.find(name); found != events.end() && found->second.is_exported())
        return event_of(found->first, found->second);
    // PAPI also finds an event without its library's name.
    for (const auto& [full, event] : events) {
        const std::string_view bare = std::string_view{full}.substr(full.find("::") + 2);
        if (event.is_exported() && (core::same_name(full, name) || bare == name))
            return event_of(full, event);
    }
    return std::nullopt;
}

// A library often exports its events only when it is first used.
std::optional<core::NativeEvent> SdeSource::presume(std::string_view name) const {
    if (name != core::no_events && !sde::is_well_named(name)) return std::nullopt;
    core::NativeEvent event = event_of(std::string{name}, {});
    event.description = "An event that the program may yet export";
    return event;
}

std::optional<core::Refusal> SdeSource::check(const core::NativeEvent& event,
                                              const core::Target& target) const {
    if (target.command) {
        return core::Refusal{Status::unavailable,
                             "it exists only inside the program that exports it",
                             "count it there, with Tallis's library or PAPI's calls"};
    }
    if (event.name == core::no_events) {
        return core::Refusal{Status::unavailable,
                             "nothing in the program has exported an event yet",
                             "ask for one by its name, as in sde:::library::event"};
    }
    if (event.modes != core::Modes::unspecified) return core::has_no_modes();
    return std::nullopt;
}

std::unique_ptr<core::Session> SdeSource::open(std::span<const core::NativeEvent> events,
                                               const core::Target& /*target*/) const {
    return std::make_unique<sde::SdeSession>(events);
}

}  // namespace tallis::sources
