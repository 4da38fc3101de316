// Set-associative caches that evict the least recently used line. Line 0 is never asked for.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "models/arena.hpp"
#include "models/geometry.hpp"

namespace tallis::models {

class Sets {
public:
    Sets() = default;
    explicit Sets(Shape shape) : count_{shape.sets()}, ways_{shape.ways} {}

    [[nodiscard]] std::uint32_t ways() const { return ways_; }
    [[nodiscard]] std::size_t first_way_for(std::uint64_t line) const {
        return ((count_ & (count_ - 1)) == 0 ? line & (count_ - 1) : line % count_) * ways_;
    }

private:
    std::uint32_t count_;
    std::uint32_t ways_;
};

// For a level where nearly every access hits: a hit is a guess at the way, and one store. It lives
// in zeroed memory, with its tables at fixed offsets so that a loop needs one register for them.
class FirstCache {
public:
    void set_shape(Shape shape) { sets_ = Sets{shape}; }

    // `now` must grow from call to call. False says nothing: the line may still be there.
    bool hits_guess(std::uint64_t line, std::uint64_t now) {
        const std::size_t way = guesses_[line % guesses_.size()];
        if (lines_[way] != line) [[unlikely]]
            return false;
        used_at_[way] = now;
        return true;
    }

    // Whether it was there already.
    [[gnu::always_inline]] bool touch(std::uint64_t line, std::uint64_t now) {
        return hits_guess(line, now) || search(line, now);
    }

    [[gnu::always_inline]] bool search(std::uint64_t line, std::uint64_t now) {
        const std::size_t first = sets_.first_way_for(line);
        const std::size_t end = first + sets_.ways();
        std::uint64_t oldest = UINT64_MAX;
        std::size_t way = first;
        for (; way != end && lines_[way] != line; ++way)
            oldest = std::min(oldest, used_at_[way] * Geometry::most_first_entries + way);
        const bool was_there = way != end;
        if (!was_there) way = oldest % Geometry::most_first_entries;
        guesses_[line % guesses_.size()] = static_cast<std::uint16_t>(way);
        lines_[way] = line;
        used_at_[way] = now;
        return was_there;
    }

private:
    Sets sets_;
    std::array<std::uint16_t, 1U << 13U> guesses_;
    std::array<std::uint64_t, Geometry::most_first_entries + 256> lines_;  // a gap spreads the two
    std::array<std::uint64_t, Geometry::most_first_entries> used_at_;      // over the host's sets
};

// For a large level: each set is its lines alone, the newest first.
class LowerCache {
public:
    LowerCache(Shape shape, Arena& arena) {
        if (shape.entries == 0) return;
        sets_ = Sets{shape};
        lines_ = arena.take<std::uint64_t>(shape.entries);
    }

    bool touch(std::uint64_t line) {
        if (lines_ == nullptr) return false;
        std::uint64_t* way = lines_ + sets_.first_way_for(line);
        std::uint64_t carried = line;
        for (const std::uint64_t* end = way + sets_.ways(); way != end; ++way) {
            std::swap(carried, *way);
            if (carried == line) return true;
        }
        return false;
    }

private:
    Sets sets_{};
    std::uint64_t* lines_ = nullptr;
};

}  // namespace tallis::models
