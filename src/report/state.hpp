// Whether a value is there.
#pragma once

#include <tallis/types.hpp>

#include <cstdint>
#include <string_view>

namespace tallis::report {

// From the best to the worst.
enum class State : std::uint8_t { counted, incomplete, unsupported };

using tallis::name_of;
constexpr std::string_view name_of(State state) {
    switch (state) {
        case State::counted: return "counted";
        case State::incomplete: return "incomplete";
        case State::unsupported: return "unsupported";
    }
    return {};
}

// What stands in for a value that is not there.
constexpr std::string_view placeholder(State state) {
    return state == State::unsupported ? "<not supported>" : "<not counted>";
}

}  // namespace tallis::report
