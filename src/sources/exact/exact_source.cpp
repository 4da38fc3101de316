#include "sources/exact/exact_source.hpp"

#include <atomic>

#include "sources/exact/command_session.hpp"
#include "sources/exact/modelling.hpp"
#include "sources/exact/region_session.hpp"
#include "sources/exact/vocabulary.hpp"

namespace tallis::sources {

std::optional<core::Refusal> ExactSource::check(const core::NativeEvent& event,
                                                const core::Target& target) const {
    if (target.joins_command() && !target.joins_translated_command()) {
        return core::Refusal{Status::unavailable,
                             "the job was started with no exact event, so it is not translated",
                             "start it with one, as in `--method exact -e instructions`"};
    }
    if (includes_kernel(event.modes)) {
        return core::Refusal{Status::unavailable, "exact counting sees user mode only",
                             "drop the modifier or the domain"};
    }
    if (event.origin == Origin::modelled) {
        if (std::optional<core::Refusal> refusal = exact::check_modelled(event, target))
            return refusal;
    }
    // Only success is kept: a later restriction still shows when a session is prepared.
    static std::atomic<bool> machine_allows{false};
    if (machine_allows) return std::nullopt;
    const translator::Problem problem = translator::check_machine();
    if (problem != translator::Problem::none) return exact::refusal_for(problem);
    machine_allows = true;
    return std::nullopt;
}

std::unique_ptr<core::Session> ExactSource::open(std::span<const core::NativeEvent> events,
                                                 const core::Target& target) const {
    if (target.joins_command()) return target.command->running->launcher->join(events);
    // A controller may switch the models on later.
    const bool may_model = target.models() || (target.command && target.command->may_be_joined);
    const models::Geometry geometry = may_model ? exact::geometry_for(target) : models::Geometry{};
    if (target.command)
        return std::make_unique<exact::CommandSession>(events, *target.command, geometry);
    return std::make_unique<exact::RegionSession>(events, target.scope, geometry);
}

}  // namespace tallis::sources
