// The catalogue of all the sources that are built in.
#pragma once

#include "core/catalogue.hpp"

namespace tallis::sources {

const core::Catalogue& catalogue();

}  // namespace tallis::sources
