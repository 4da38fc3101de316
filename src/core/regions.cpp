#include "core/regions.hpp"

#include <algorithm>

namespace tallis::core {

bool RegionStack::note(std::string_view name, std::span<const std::int64_t> now) {
    Visit* visit = find(name);
    if (visit != nullptr) measure(now, visit->interim.emplace_back(visit->values));
    return visit != nullptr;
}

const Visit* RegionStack::end(std::string_view name, std::span<const std::int64_t> now) {
    Visit* found = find(name);
    if (found == nullptr) return nullptr;
    std::rotate(found, found + 1, visits_.data() + depth_);
    return &end_innermost(now);
}

void RegionStack::spoil() {
    for (std::size_t depth = 0; depth < depth_; ++depth) visits_[depth].complete = false;
}

Visit* RegionStack::find(std::string_view name) {
    for (std::size_t depth = depth_; depth > 0; --depth)
        if (visits_[depth - 1].name == name) return &visits_[depth - 1];
    return nullptr;
}

}  // namespace tallis::core
