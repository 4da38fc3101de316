// A tree of one event's counts, of calls or of regions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

struct Stacks {
    struct Node {
        Index parent = none;
        std::string name;
        std::int64_t calls = 0;
        std::int64_t self = 0;  // never below 0
        std::int64_t total = 0;
    };

    std::string event;
    std::string label;
    std::vector<Node> nodes;
};

// These throw Error if the counts are incomplete.
Stacks call_stacks(const Recording& recording, const std::optional<std::string>& event);
Stacks region_stacks(const Regions& regions, const std::optional<std::string>& event);

}  // namespace tallis::report
