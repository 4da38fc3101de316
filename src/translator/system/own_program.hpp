// Makes /proc/self/exe name the program, where the kernel knows only the launcher.
#pragma once

#include <optional>

#include "translator/platform/kernel.hpp"

namespace tallis::translator {

// Answers a readlink itself. In any other call that follows the link, replaces the path.
std::optional<long> redirect_own_program(SystemCall& call);

}  // namespace tallis::translator
