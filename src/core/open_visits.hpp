// A thread's open visits to regions, in the order in which they began.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace tallis::core {

// A visit that has ended keeps its memory for a later one.
template <typename Visit>
class OpenVisits {
public:
    [[nodiscard]] std::size_t depth() const { return depth_; }
    [[nodiscard]] std::span<Visit> all() { return {visits_.data(), depth_}; }
    [[nodiscard]] std::span<const Visit> all() const { return {visits_.data(), depth_}; }
    [[nodiscard]] const Visit* innermost() const {
        return depth_ == 0 ? nullptr : &visits_[depth_ - 1];
    }

    [[nodiscard]] bool has_room() const {
        return visits_.begin() + static_cast<std::ptrdiff_t>(depth_) != visits_.end();
    }
    void add_room(Visit blank) { visits_.push_back(std::move(blank)); }
    // These two need room. The visit still holds what an earlier one left.
    Visit& next() { return visits_[depth_]; }
    Visit& push() { return visits_[depth_++]; }
    // The visit lasts until the next one begins.
    Visit& pop() { return visits_[--depth_]; }

    // The innermost that matches, or null.
    template <typename Matches>
    Visit* find(Matches matches) {
        const std::span open = all();
        const auto found = std::find_if(open.rbegin(), open.rend(), matches);
        return found == open.rend() ? nullptr : &*found;
    }

    // Regions may overlap, so any may end next. False if none matches.
    template <typename Matches>
    bool make_innermost(Matches matches) {
        Visit* found = find(matches);
        if (found != nullptr) std::rotate(found, found + 1, visits_.data() + depth_);
        return found != nullptr;
    }

private:
    std::vector<Visit> visits_;  // the open ones first
    std::size_t depth_ = 0;
};

}  // namespace tallis::core
