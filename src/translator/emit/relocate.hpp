// Emits an instruction that is no branch, changed only as far as its new address demands.
#pragma once

#include "translator/emit/assembler.hpp"
#include "translator/emit/counters.hpp"

namespace tallis::translator {

void relocate(const Instruction& instruction, Assembler& out, CounterEmitter& counters);

}  // namespace tallis::translator
