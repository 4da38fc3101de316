// Puts the hooks into this process, and finds the module that takes them into others.
#pragma once

#include <cstdint>
#include <optional>

#include "core/refusal.hpp"

namespace tallis::sources::appio {

std::optional<core::Refusal> check_libc();
std::optional<core::Refusal> check_auditor();

// Each works once, and throws Error. The second also follows the programs that are executed.
void hook_calls();
void hook_execs();
// A thread that was binding a function just as the hooks went in may have kept libc's own. True, at
// most once, if that had happened; it is then put right.
bool mend_late_binding() noexcept;

// Measures the hooks' clock against the system's, once. That takes 0.2 ms.
void calibrate_clock();
std::uint64_t microseconds_in(std::uint64_t ticks) noexcept;

}  // namespace tallis::sources::appio
