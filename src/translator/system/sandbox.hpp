// Keeps a command's own seccomp filter from judging the calls that the runtime makes for itself.
#pragma once

#include "translator/platform/kernel.hpp"

namespace tallis::translator {

bool installs_filter(const SystemCall& call);

// Only for a launched process, where no code of the program's runs natively. Every call that the
// program makes still meets its filter, except those that the runtime answers itself.
long install_filter(SystemCall call);

}  // namespace tallis::translator
