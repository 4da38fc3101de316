// The choice between the PMU and exact counting, for one set.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "core/catalogue.hpp"

namespace tallis::core {

using OverflowHandler = std::function<void(std::size_t index, void* address, void* context)>;

// An event of a set.
struct Request {
    Definition definition;
    std::uint64_t overflow_period = 0;
    OverflowHandler overflow_handler;
    std::size_t group = 0;  // as in NativeEvent
};

// These two throw Error on anything but auto, hardware or exact. `setting` is where it was written.
Method parse_method(std::string_view text, std::string_view setting);
Method method_from_environment();

// For a modelled event, unless Target::models().
Refusal needs_models();
// For an event that cannot tell user from kernel mode, when it is asked to.
Refusal has_no_modes(const char* fix = "drop the modifier or the domain");

// Never automatic. That means the PMU, unless some event needs translation.
Method choose_method(std::span<const Request> requests, Method asked);

// Why a set that asked for one method, and got `chosen`, cannot count this event.
std::optional<Refusal> refusal_of(const Request& request, Method asked, Method chosen);

}  // namespace tallis::core
