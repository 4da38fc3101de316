#include "core/regions.hpp"

namespace tallis::core {

std::span<std::int64_t> RegionStack::begin(std::string_view name) {
    open_.push_back({.name = std::string{name},
                     .number = begun_++,
                     .parent = open_.empty() ? std::nullopt : std::optional{open_.back().number},
                     .values = std::vector<std::int64_t>(instant_.size())});
    return open_.back().values;
}

bool RegionStack::note(std::string_view name, std::span<const std::int64_t> now) {
    Visit* visit = find(name);
    if (visit != nullptr) measure(now, visit->interim.emplace_back(visit->values));
    return visit != nullptr;
}

std::optional<Visit> RegionStack::end(std::string_view name, std::span<const std::int64_t> now) {
    Visit* found = find(name);
    if (found == nullptr) return std::nullopt;
    Visit visit = std::move(*found);
    open_.erase(open_.begin() + (found - open_.data()));
    measure(now, visit.values);
    return visit;
}

void RegionStack::spoil() {
    for (Visit& visit : open_) visit.complete = false;
}

Visit* RegionStack::find(std::string_view name) {
    for (std::size_t depth = open_.size(); depth > 0; --depth)
        if (open_[depth - 1].name == name) return &open_[depth - 1];
    return nullptr;
}

// Turns a first reading into the values up to `now`.
void RegionStack::measure(std::span<const std::int64_t> now, std::span<std::int64_t> first) const {
    for (std::size_t index = 0; index < first.size(); ++index)
        first[index] = instant_[index] ? now[index] : now[index] - first[index];
}

}  // namespace tallis::core
