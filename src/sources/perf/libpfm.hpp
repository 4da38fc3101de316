// libpfm4's names for native events. The library is loaded on first need, if it is installed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/event_name.hpp"
#include "sources/perf/encoding.hpp"

namespace tallis::sources::perf {

struct LibpfmEvent {
    Part part;
    core::Modes modes = core::Modes::unspecified;  // if the name sets them, as in `:k=1`
    std::string description;
};

// Empty if the name is not one of its own. Throws Error for a known event with a bad attribute.
std::optional<LibpfmEvent> find_in_libpfm(std::string_view name);
// `pmu::EVENT:MASK` for each event of the processor's cores.
std::vector<std::string> libpfm_names();

}  // namespace tallis::sources::perf
