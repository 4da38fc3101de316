// Reads a job's store as counts for each instruction and each frame.
#pragma once

#include <span>

#include "core/profile.hpp"
#include "translator/profile/store.hpp"

namespace tallis::translator {

// With the columns in `order`. `sheets` have been used, and `totals` is what the job counted.
core::Profile read_profile(const ProfileStore& store, std::span<const Event> order,
                           std::size_t sheets, const Counts& totals);

}  // namespace tallis::translator
