// The terms on which the models run: whether, and with what geometry.
#pragma once

#include <optional>

#include "core/source.hpp"
#include "models/geometry.hpp"

namespace tallis::sources::exact {

// From --caches, else TALLIS_CACHES, else this machine's, or the fixed one under --stable. A
// process models all its regions with the first that it finds. Throws Error.
models::Geometry geometry_for(const core::Target& target);

std::optional<core::Refusal> check_modelled(const core::NativeEvent& event,
                                            const core::Target& target);

}  // namespace tallis::sources::exact
