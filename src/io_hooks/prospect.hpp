// Whether a program that is about to be executed will load the hooks.
#pragma once

#include "io_hooks/handover.hpp"

namespace tallis::io_hooks {

enum class Prospect : std::uint8_t { absent, hookable, unhookable };

// It must be a dynamic program of glibc for this processor that gains no privilege, or a script
// of one. The reads that this takes are noted on the boards.
Prospect examine(Program program, const Memberships& boards);

}  // namespace tallis::io_hooks
