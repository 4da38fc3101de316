#include "sources/exact/modelling.hpp"

#include <cstdlib>

#include "core/method.hpp"
#include "models/geometry_text.hpp"

namespace tallis::sources::exact {
namespace {

models::Geometry from_environment(const models::Geometry& usual) {
    constexpr const char* variable = "TALLIS_CACHES";
    const char* text = secure_getenv(variable);
    return models::parse_geometry(text == nullptr ? "" : text, variable, usual);
}

}  // namespace

models::Geometry geometry_for(const core::Target& target) {
    if (!target.command) {
        static const models::Geometry of_process = from_environment(models::machine_geometry());
        return of_process;
    }
    const models::Geometry usual =
        target.command->stable ? models::Geometry{} : models::machine_geometry();
    return target.command->caches.empty()
               ? from_environment(usual)
               : models::parse_geometry(target.command->caches, "--caches", usual);
}

std::optional<core::Refusal> check_modelled(const core::NativeEvent& event,
                                            const core::Target& target) {
    if (!target.models()) return core::needs_models();
    if (geometry_for(target).l2.entries == 0 && event.name.starts_with("l2-")) {
        return core::Refusal{Status::unavailable, "the modelled caches have no middle level",
                             "count the last level, or give l2 a size"};
    }
    if (target.command && target.command->profile != core::ProfileKind::none &&
        event.name == "L1-icache-loads") {
        return core::Refusal{Status::unavailable, "the model does not say where each one happens",
                             "record instructions instead"};
    }
    return std::nullopt;
}

}  // namespace tallis::sources::exact
