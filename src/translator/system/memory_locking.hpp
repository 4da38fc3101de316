// mlockall, for the program's memory alone.
#pragma once

#include "translator/platform/kernel.hpp"

namespace tallis::translator {

// Locking our reserves would fill hundreds of megabytes, or fail on the program's limit.
long lock_program_memory(const SystemCall& call);

}  // namespace tallis::translator
