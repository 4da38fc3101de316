// What an event is, and whether and how it can be counted here.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/event_set.hpp"

namespace tallis::core {

struct Description {
    std::string name;
    std::string description;
    std::string unit;
    std::optional<Refusal> refusal;

    // Unless refused.
    Origin origin = Origin::measured;
    std::string source;
    std::string formula;
    bool instant = false;
    bool real = false;
};

// As an otherwise empty set with these options would count it. Throws Error for an unknown name.
Description describe(const Catalogue& catalogue, std::string_view event, const SetOptions& options);

}  // namespace tallis::core
