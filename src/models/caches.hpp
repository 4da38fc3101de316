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
    [[nodiscard]] bool is_power_of_two() const { return (count_ & (count_ - 1)) == 0; }
    [[nodiscard]] std::size_t first_way_for(std::uint64_t line) const {
        return (is_power_of_two() ? line & (count_ - 1) : line % count_) * ways_;
    }

private:
    std::uint32_t count_;
    std::uint32_t ways_;
};

// For a level where nearly every access hits: a hit is a guess at the way, and one store. It lives
// in zeroed memory, with its tables at fixed offsets so that a loop needs one register for them.
class FirstCache {
public:
    // Times are multiples of this, which leaves room for the number of a way.
    static constexpr std::uint64_t tick = Geometry::most_ways;

    void set_shape(Shape shape) { sets_ = Sets{shape}; }

    // For bytes from line `first` to line `last`. `now` must grow from call to call. False says
    // nothing: it may be that they differ, or that the line is there after all.
    [[gnu::always_inline]] bool hits_guess(std::uint64_t first, std::uint64_t last,
                                           std::uint64_t now) {
        const std::size_t way = guess_for(first);
        if (lines_[way] != last) [[unlikely]]
            return false;
        used_at_[way] = now;
        return true;
    }

    // Whether it was there already.
    [[gnu::always_inline]] bool touch(std::uint64_t line, std::uint64_t now) {
        return hits_guess(line, line, now) || search(line, now);
    }

private:
    static constexpr std::size_t first_way = 8;  // a guess of 0 is none

    std::uint16_t& guess_for(std::uint64_t line) { return guesses_[line % guesses_.size()]; }

    // No branch here depends on the age of a line, which the host could not foresee.
    [[gnu::always_inline]] bool search(std::uint64_t line, std::uint64_t now) {
        const std::size_t first = first_way + sets_.first_way_for(line);
        const std::size_t ways = sets_.ways();
        std::uint16_t& guess = guess_for(line);
        std::size_t way = first + ways;
        // A line that took this one's guess is the newer, and in the same set it is evicted later.
        if (guess != 0 || !sets_.is_power_of_two()) [[unlikely]]
            way = static_cast<std::size_t>(std::find(&lines_[first], &lines_[way], line) -
                                           lines_.data());
        const bool was_there = way != first + ways;
        if (!was_there) {
            way = first + oldest_of(&used_at_[first], ways);
            std::uint16_t& evicted = guess_for(lines_[way]);
            if (evicted == way) evicted = 0;
            lines_[way] = line;
        }
        guess = static_cast<std::uint16_t>(way);
        used_at_[way] = now;
        return was_there;
    }

    [[gnu::always_inline]] static std::size_t oldest_of(const std::uint64_t* times,
                                                        std::size_t ways) {
        const auto older = [&](std::size_t way) {
            return std::min(times[way] + way, times[way + 1] + way + 1);
        };
        std::uint64_t oldest = UINT64_MAX;
        std::size_t way = 0;
        for (; way + 4 <= ways; way += 4)
            oldest = std::min(oldest, std::min(older(way), older(way + 2)));
        for (; way != ways; ++way) oldest = std::min(oldest, times[way] + way);
        return oldest % tick;
    }

    Sets sets_;
    std::array<std::uint16_t, 1U << 16U>
        guesses_;  // each is none, or holds a line that leads to it
    std::array<std::uint64_t, Geometry::most_first_entries + 256> lines_;  // a gap spreads the two
    std::array<std::uint64_t, Geometry::most_first_entries + first_way>
        used_at_;  // over the host's sets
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
