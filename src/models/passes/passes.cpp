// Compiled once for each kind of processor, with TALLIS_PASSES as the name of the result.
#include "models/passes.hpp"

#include "models/passes/lines.hpp"
#include "models/passes/sets.hpp"
#include "models/passes/turns.hpp"
#include "models/passes/votes.hpp"

namespace tallis::models {

constinit const Passes TALLIS_PASSES{list_code, list_data, thin_out, ask,
                                     sum_words, list_legs, predict};

}  // namespace tallis::models
