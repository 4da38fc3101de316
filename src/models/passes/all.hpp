// The passes for the kind of processor that this unit is compiled for.
#pragma once

#include "models/passes.hpp"
#include "models/passes/lines.hpp"
#include "models/passes/sets.hpp"
#include "models/passes/turns.hpp"
#include "models/passes/votes.hpp"

namespace tallis::models {
namespace {

inline constexpr Passes all_passes{list_code, list_data, thin_out, ask,
                                   sum_words, list_legs, predict};

}  // namespace
}  // namespace tallis::models
