// Moves a thread's state between the program's form and the one that translated code runs in.
#pragma once

#include "translator/cache/position.hpp"
#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// Puts the counters in their registers, for code that expects `pending`.
void borrow_registers(Thread& thread, const Plan& plan, const Tally& pending);

// From the state at `position`, rebuilds the program's registers and the true counts.
void recover(Thread& thread, const Plan& plan, const Position& position);

}  // namespace tallis::translator
