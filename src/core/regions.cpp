#include "core/regions.hpp"

namespace tallis::core {
namespace {

auto is_visit_to(std::string_view name) {
    return [name](const Visit& visit) { return visit.name == name; };
}

}  // namespace

std::span<std::int64_t> RegionStack::begin(std::string_view name) {
    if (!visits_.has_room())
        visits_.add_room({.values = std::vector<std::int64_t>(instant_.size())});
    const Visit* parent = visits_.innermost();
    visits_.next().name = name;  // may throw, so it comes before the visit is open
    Visit& visit = visits_.push();
    visit.number = begun_++;
    visit.parent = parent == nullptr ? std::nullopt : std::optional{parent->number};
    visit.interim.clear();
    visit.complete = true;
    return visit.values;
}

bool RegionStack::note(std::string_view name, std::span<const std::int64_t> now) {
    Visit* visit = visits_.find(is_visit_to(name));
    if (visit != nullptr) measure(now, visit->interim.emplace_back(visit->values));
    return visit != nullptr;
}

const Visit* RegionStack::end(std::string_view name, std::span<const std::int64_t> now) {
    if (!visits_.make_innermost(is_visit_to(name))) return nullptr;
    Visit& visit = visits_.pop();
    measure(now, visit.values);
    return &visit;
}

void RegionStack::spoil() {
    for (Visit& visit : visits_.all()) visit.complete = false;
}

// Turns a first reading into the values up to `now`.
void RegionStack::measure(std::span<const std::int64_t> now, std::span<std::int64_t> first) const {
    for (std::size_t index = 0; index < first.size(); ++index)
        first[index] = instant_[index] != 0 ? now[index] : now[index] - first[index];
}

}  // namespace tallis::core
