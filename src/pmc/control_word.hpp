// The fields of the register that tells a counter what to count, in each vendor's layout.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>

namespace tallis::pmc {

// The word that asks this processor's PMU for the event on a general counter; empty if only the
// kernel knows its code.
std::optional<std::uint64_t> control_word_for(const perf_event_attr& attributes);

}  // namespace tallis::pmc
