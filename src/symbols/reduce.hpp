// From counts by address to counts by function, line and call, in time linear in their number.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/profile.hpp"
#include "report/file/recording.hpp"

namespace tallis::symbols {

inline constexpr std::size_t most_frames = 30'000;

// Functions and calls take in the whole call tree. Of the tree itself, only the largest `frames`
// stay apart.
report::Profile reduce(core::SetProfile set, std::vector<std::string>& notes,
                       std::size_t frames = most_frames);

}  // namespace tallis::symbols
