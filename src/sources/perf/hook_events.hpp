// Breakpoints and tracepoints, as `perf` spells them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sources/perf/encoding.hpp"

namespace tallis::sources::perf {

// `mem:ADDRESS[/LENGTH][:ACCESS]`. Throws Error if it only begins like one.
std::optional<Encoding> find_breakpoint(std::string_view name);
// `subsystem:event`. If the tracepoints cannot be read, any such name is refused with the reason.
std::optional<Encoding> find_tracepoint(const std::string& system, std::string_view name);

}  // namespace tallis::sources::perf
