// The events that `perf` knows by name on every processor, and their encodings.
#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <string_view>
#include <vector>

#include "core/source.hpp"

namespace tallis::sources::perf {

std::vector<core::NativeEvent> named_events();
// `r` and up to 16 hexadecimal digits.
std::optional<core::NativeEvent> raw_event(std::string_view name);

bool tells_modes_apart(core::EventCode code);
// Disabled, and in user mode unless the event asks for, or only exists in, kernel mode.
perf_event_attr attributes_of(const core::NativeEvent& event);

}  // namespace tallis::sources::perf
