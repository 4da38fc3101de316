// The events that `perf` knows by name on every processor, and their encodings.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.hpp"

namespace tallis::sources::perf {

std::vector<core::NativeEvent> named_events();
// `r` and up to 16 hexadecimal digits.
std::optional<core::NativeEvent> raw_event(std::string_view name);

core::NativeEvent software_event(std::string name, std::string description, std::uint64_t id);
// These happen inside the scheduler, so with the kernel excluded they open and stay at 0.
bool is_scheduler_event(std::uint64_t id);

}  // namespace tallis::sources::perf
