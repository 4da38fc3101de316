// Judges what a counter register holds after the kernel was asked to preload it with a pattern.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "pmc/live_counter.hpp"
#include "pmc/report.hpp"

namespace tallis::pmc {

// Opens a counter that stands still, with that sample period, and looks at its register.
using Preload = std::function<std::optional<RegisterState>(std::uint64_t period)>;

void test_counter(Report& report, unsigned width, const Preload& preload);

}  // namespace tallis::pmc
