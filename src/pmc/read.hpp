// The counter registers of a CPU, whoever has programmed them.
#pragma once

#include "pmc/model_registers.hpp"

namespace tallis::pmc {

// A counter of -1 is all of them; the fixed ones follow the general ones. Throws Error.
void read_bank(Report& report, const CounterBank& bank, const ModelRegisters& registers,
               int counter);

}  // namespace tallis::pmc
