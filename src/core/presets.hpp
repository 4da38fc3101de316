// PAPI's preset events, from data/presets.txt.
#pragma once

#include <span>
#include <string_view>

namespace tallis::core {

struct Preset {
    std::string_view name;
    std::string_view hardware;  // the formula under each method; empty if there is none
    std::string_view exact;
    std::string_view description;
};

// In the order of PAPI's codes.
std::span<const Preset> presets();

}  // namespace tallis::core
