// A set-associative cache that evicts the least recently used line, and the lists that it is asked
// for.
#pragma once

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

// Each set is a row of keys, the newest first.
struct Cache {
    std::uint32_t* rows;
    std::uint32_t* newest;  // in each set; only a first level uses it
    std::uint32_t sets;
    std::uint32_t ways;
    std::uint32_t row_size;

    static Cache of(Shape shape, Arena& arena) {
        if (shape.entries == 0) return {};
        const auto row_size = static_cast<std::uint32_t>((shape.ways + widest - 1) / widest * widest);
        return {arena.take<std::uint32_t>(std::size_t{shape.sets()} * row_size),
 arena.take<std::uint32_t>(shape.sets()), shape.sets(),
                shape.ways, row_size};
    }
};

}  // namespace tallis::models
