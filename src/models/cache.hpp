// A set-associative cache that evicts the least recently used line, and the lists that it is asked
// for.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "models/arena.hpp"
#include "models/geometry.hpp"

namespace tallis::models {

// A list has this much room past its end, so that a pass can load and store whole vectors.
inline constexpr std::size_t widest = 16;

template <std::size_t capacity>
struct alignas(64) Column : std::array<std::uint32_t, capacity + 2 * widest> {};

// A line's key has 32 bits, so that one vector holds a whole set. It is never 0. The low bits are
// those of the line's number, and the address's top ten are hashed into the rest.
template <typename Words>
constexpr Words key_of(Words line, Words high_half_of_address) {
    constexpr std::uint32_t spreader = 633U << 21U;
    return (line ^ (high_half_of_address >> 5U) * spreader) | 1U << 31U;
}

struct Requests {
    static constexpr std::size_t capacity = 8192;

    Column<capacity> keys;
    Column<capacity> origins;  // the asker's own, which go with the keys
    std::size_t size;

    void append(std::uint32_t key, std::uint32_t origin) {
        keys[size] = key;
        origins[size++] = origin;
    }
};

// For a cache's own use while it answers.
struct Workspace {
    Column<Requests::capacity> newcomers;  // what the ways before have pushed out
    Column<Requests::capacity> answers;
};

// Each set is its keys, the newest first. Requests for one row must wait for each other, so where
// most are for the newest lines, the first ways are tables of their own.
struct Cache {
    std::uint32_t* front;
    std::uint32_t* rows;
    std::uint32_t sets;
    std::uint32_t front_ways;
    std::uint32_t row_ways;
    std::uint32_t row_size;

    static Cache of(Shape shape, std::uint32_t most_front_ways, Arena& arena) {
        if (shape.entries == 0) return {};
        const std::size_t sets = shape.sets();
        const std::uint32_t front_ways = std::min(shape.ways, most_front_ways);
        const std::uint32_t row_ways = shape.ways - front_ways;
        const std::size_t row_size = (row_ways + widest - 1) / widest * widest;
        return {.front = arena.take<std::uint32_t>(sets * front_ways),
                .rows = arena.take<std::uint32_t>(sets * row_size),
                .sets = shape.sets(),
                .front_ways = front_ways,
                .row_ways = row_ways,
                .row_size = static_cast<std::uint32_t>(row_size)};
    }
};

}  // namespace tallis::models
