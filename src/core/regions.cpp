#include "core/regions.hpp"

#include <algorithm>

namespace tallis::core {

std::span<std::int64_t> RegionStack::begin(std::string_view name) {
    if (depth_ == visits_.size())
        visits_.push_back({.values = std::vector<std::int64_t>(instant_.size())});
    Visit& visit = visits_[depth_];
    visit.name = name;
    visit.number = begun_++;
    visit.parent = depth_ == 0 ? std::nullopt : std::optional{visits_[depth_ - 1].number};
    visit.interim.clear();
    visit.complete = true;
    ++depth_;
    return visit.values;
}

bool RegionStack::note(std::string_view name, std::span<const std::int64_t> now) {
    Visit* visit = find(name);
    if (visit != nullptr) measure(now, visit->interim.emplace_back(visit->values));
    return visit != nullptr;
}

const Visit* RegionStack::end(std::string_view name, std::span<const std::int64_t> now) {
    Visit* found = find(name);
    if (found == nullptr) return nullptr;
    std::rotate(found, found + 1, visits_.data() + depth_);
    Visit& visit = visits_[--depth_];
    measure(now, visit.values);
    return &visit;
}

void RegionStack::spoil() {
    for (std::size_t depth = 0; depth < depth_; ++depth) visits_[depth].complete = false;
}

Visit* RegionStack::find(std::string_view name) {
    for (std::size_t depth = depth_; depth > 0; --depth)
        if (visits_[depth - 1].name == name) return &visits_[depth - 1];
    return nullptr;
}

// Turns a first reading into the values up to `now`.
void RegionStack::measure(std::span<const std::int64_t> now, std::span<std::int64_t> first) const {
    for (std::size_t index = 0; index < first.size(); ++index)
        first[index] = instant_[index] != 0 ? now[index] : now[index] - first[index];
}

}  // namespace tallis::core
