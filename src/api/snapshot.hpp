// What stands behind a tallis_snapshot.
#pragma once

#include <tallis/tallis.h>

#include <string>
#include <vector>

#include "core/event_set.hpp"

namespace tallis::api {

// tallis_free_snapshot deletes it.
struct Snapshot : tallis_snapshot {
    explicit Snapshot(std::vector<core::Result> taken);
    Snapshot(tallis_status failure, std::string why);

    std::vector<core::Result> results;
    std::vector<tallis_reading> views;
    std::string message;
};

inline constexpr tallis_snapshot without_memory{0, nullptr, TALLIS_NO_MEMORY, "out of memory"};

}  // namespace tallis::api
