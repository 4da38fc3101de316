// Brings the I/O hooks into a translated program. Loading them as a module would add to its counts.
#pragma once

#include "translator/loader/initial_stack.hpp"

namespace tallis::translator {

// If the environment asks for them, takes that out, and hooks libc once the program has mapped it.
void host_io_hooks(InitialStack& stack);

}  // namespace tallis::translator
