// Geometries as users write them, and this machine's.
#pragma once

#include <string>
#include <string_view>

#include "core/topology.hpp"
#include "models/geometry.hpp"

namespace tallis::models {

// Empty text means `usual`. `setting` is where it was written. Throws Error.
Geometry parse_geometry(std::string_view text, std::string_view setting, const Geometry& usual);

// In full, as parse_geometry reads it.
std::string to_text(const Geometry& geometry);

// What the kernel and the processor do not tell is as in the fixed geometry.
Geometry geometry_of(const core::Topology& topology);
const Geometry& machine_geometry();

}  // namespace tallis::models
