// New threads and processes: clone, clone3, fork and vfork.
#pragma once

#include "translator/runtime/thread.hpp"

namespace tallis::translator {

// The child is translated if a measurement follows it, and otherwise runs natively from the start.
long clone_thread(Thread& parent, const SystemCall& call);

}  // namespace tallis::translator
