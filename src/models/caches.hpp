// Set-associative caches that evict the least recently used line. Line 0 is never asked for.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "models/arena.hpp"
#include "models/geometry.hpp"

namespace tallis::models {

class Sets {
public:
    Sets() = default;
    explicit Sets(Shape shape)
        : count_{shape.sets()}, ways_{shape.ways}, is_power_{std::has_single_bit(count_)} {}

    [[nodiscard]] std::uint32_t ways() const { return ways_; }
    [[nodiscard]] std::size_t first_way_for(std::uint64_t line) const {
        return (is_power_ ? line & (count_ - 1) : line % count_) * ways_;
    }

private:
    std::uint32_t count_ = 0;
    std::uint32_t ways_ = 0;
    bool is_power_ = false;
};

// For a level where nearly every access hits: a hit is a guess at the way, and one store.
class FirstCache {
public:
    struct Way {
        std::uint64_t line;
        std::uint64_t used_at;
    };

    // Small enough to stay in registers.
    struct Guesser {
        const std::uint16_t* guesses;
        Way* ways;

        [[nodiscard]] bool hits(std::uint64_t line, std::uint64_t now) const {
            Way& way = ways[guesses[line % guess_count]];
            if (way.line != line) [[unlikely]]
                return false;
            way.used_at = now;
            return true;
        }
    };

    FirstCache() = default;
    FirstCache(Shape shape, Arena& arena)
        : sets_{shape},
          guesses_{arena.take<std::uint16_t>(guess_count)},
          ways_{arena.take<Way>(shape.entries)} {}

    [[nodiscard]] Guesser guesser() const { return {guesses_, ways_}; }

    // Whether it was there already. `now` must grow from call to call.
    bool touch(std::uint64_t line, std::uint64_t now) {
        if (guesser().hits(line, now)) return true;
        Way* const first = ways_ + sets_.first_way_for(line);
        Way* chosen = first;
        std::uint64_t oldest = UINT64_MAX;
        for (Way* way = first; way != first + sets_.ways(); ++way) {
            if (way->line == line) [[unlikely]] {
                chosen = way;
                break;
            }
            chosen = way->used_at < oldest ? way : chosen;
            oldest = std::min(way->used_at, oldest);
        }
        guesses_[line % guess_count] = static_cast<std::uint16_t>(chosen - ways_);
        chosen->used_at = now;
        return std::exchange(chosen->line, line) == line;
    }

private:
    static constexpr std::size_t guess_count = 1U << 14U;

    Sets sets_;
    std::uint16_t* guesses_ = nullptr;
    Way* ways_ = nullptr;
};

// For a large level: each set is its lines alone, the newest first.
class LowerCache {
public:
    LowerCache() = default;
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
    Sets sets_;
    std::uint64_t* lines_ = nullptr;
};

}  // namespace tallis::models
