// The catalogue of all the sources that are built in.
#pragma once

#include <string>

#include "core/catalogue.hpp"
#include "core/event_set.hpp"

namespace tallis::sources {

const core::Catalogue& catalogue();

// The models' geometry, as text; empty unless the set has a modelled event.
std::string model_of(const core::EventSet& events);

}  // namespace tallis::sources
