// A fragment's positions, stored as a stream of differences. They are written for every fragment
// and read for few, so they favour size and writing speed.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "translator/cache/position.hpp"

namespace tallis::translator {

class MarkWriter {
public:
    MarkWriter(std::uint8_t* out, Position first) : out_{out}, last_{std::move(first)} {}

    // The position holds from `offset` bytes into the fragment, up to the next mark.
    void write(std::uint32_t offset, const Position& position);
    [[nodiscard]] std::uint8_t* end() const { return out_; }

private:
    [[nodiscard]] unsigned short_head(std::uint32_t distance, const Position& position) const;
    void put_changes(const Position& position, bool lending_differs, std::uint64_t lanes);
    void put(std::uint64_t number);
    void put_signed(std::int64_t number);

    std::uint8_t* out_;
    std::uint8_t* last_head_ = nullptr;
    std::uint32_t last_offset_ = 0;
    Position last_;
};

// Moves `position` from the writer's first one to that of the last mark at or before `offset`.
// Returns the mark's own offset.
std::uint32_t replay_marks(std::span<const std::uint8_t> marks, std::uint32_t offset,
                           Position& position);

}  // namespace tallis::translator
