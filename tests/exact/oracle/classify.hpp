// docs/exact-events.md as code: turns how often an instruction ran into event counts.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "instruction.hpp"

namespace oracle {

using Totals = std::map<std::string, std::uint64_t>;  // by event name

struct Tally {
    Instruction instruction;
    std::uint64_t runs = 0;
    std::uint64_t taken = 0;       // of a conditional branch
    std::uint64_t iterations = 0;  // of a `rep`
};

void classify(const Tally& tally, Totals& totals);

}  // namespace oracle
