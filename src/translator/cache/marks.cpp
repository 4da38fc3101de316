#include "translator/cache/marks.hpp"

#include <bit>

// A mark is its distance from the last one, a byte with the stage and the flags below, and then
// whatever changed. Numbers take seven bits a byte.
namespace tallis::translator {
namespace {

constexpr unsigned stage_bits = 0x0f;
constexpr unsigned pc_changed = 0x10;
constexpr unsigned lending_changed = 0x20;
constexpr unsigned first_lane_changed = 0x40;
constexpr unsigned other_lanes_changed = 0x80;
constexpr unsigned more_bytes = 0x80;

std::uint64_t take(const std::uint8_t*& in) {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const std::uint8_t byte = *in++;
        number |= std::uint64_t{byte & ~more_bytes} << shift;
        if ((byte & more_bytes) == 0) return number;
    }
}

std::int64_t take_signed(const std::uint8_t*& in) {
    const std::uint64_t folded = take(in);
    return static_cast<std::int64_t>(folded >> 1U ^ -(folded & 1U));
}

}  // namespace

void MarkWriter::put(std::uint64_t number) {
    for (; number >= more_bytes; number >>= 7U) {
        *out_++ = static_cast<std::uint8_t>(number | more_bytes);
    }
    *out_++ = static_cast<std::uint8_t>(number);
}

void MarkWriter::put_signed(std::int64_t number) {
    put(static_cast<std::uint64_t>(number) << 1U ^ static_cast<std::uint64_t>(number >> 63));
}

void MarkWriter::write(std::uint32_t offset, const Position& position) {
    std::uint64_t lanes = 0;
    for (unsigned lane = 0; lane < position.pending.size(); ++lane) {
        if (position.pending[lane] != last_.pending[lane]) lanes |= std::uint64_t{1} << lane;
    }
    unsigned changes = 0;
    if (position.pc != last_.pc) changes |= pc_changed;
    if (position.lent != last_.lent || position.lent_whole != last_.lent_whole ||
        position.taken != last_.taken || position.block != last_.block) {
        changes |= lending_changed;
    }
    if ((lanes & 1U) != 0) changes |= first_lane_changed;
    if (lanes > 1) changes |= other_lanes_changed;
    if (changes == 0 && position.stage == Stage::settled && last_.stage == Stage::settled) return;

    put(offset - last_offset_);
    *out_++ = static_cast<std::uint8_t>(changes | static_cast<unsigned>(position.stage));
    if (position.stage == Stage::base_spilled) *out_++ = static_cast<std::uint8_t>(position.base);
    if ((changes & pc_changed) != 0) put_signed(static_cast<std::int64_t>(position.pc - last_.pc));
    if ((changes & lending_changed) != 0) {
        put(position.lent | position.lent_whole << 4U | unsigned{position.taken} << 8U);
        put_signed(std::int64_t{position.block} - last_.block);
    }
    if (lanes > 1) put(lanes >> 1U);
    for (; lanes != 0; lanes &= lanes - 1) {
        const auto lane = static_cast<unsigned>(std::countr_zero(lanes));
        put_signed(position.pending[lane] - last_.pending[lane]);
        last_.pending[lane] = position.pending[lane];
    }
    last_offset_ = offset;
    last_.pc = position.pc;
    last_.stage = position.stage;
    last_.lent = position.lent;
    last_.lent_whole = position.lent_whole;
    last_.taken = position.taken;
    last_.block = position.block;
}

std::uint32_t replay_marks(std::span<const std::uint8_t> marks, std::uint32_t offset,
                           Position& position) {
    std::uint32_t reached = 0;
    for (const std::uint8_t* in = marks.data(); in != marks.data() + marks.size();) {
        const auto next = static_cast<std::uint32_t>(reached + take(in));
        if (next > offset) break;
        reached = next;
        const unsigned changes = *in++;
        position.stage = static_cast<Stage>(changes & stage_bits);
        if (position.stage == Stage::base_spilled) position.base = static_cast<Register>(*in++);
        if ((changes & pc_changed) != 0) {
            position.pc = position.pc + static_cast<std::uint64_t>(take_signed(in));
        }
        if ((changes & lending_changed) != 0) {
            const std::uint64_t lending = take(in);
            position.lent = lending & 0xfU;
            position.lent_whole = lending >> 4U & 0xfU;
            position.taken = static_cast<std::uint16_t>(lending >> 8U);
            position.block += static_cast<std::uint32_t>(take_signed(in));
        }
        std::uint64_t lanes = (changes & first_lane_changed) != 0 ? 1 : 0;
        if ((changes & other_lanes_changed) != 0) lanes |= take(in) << 1U;
        for (; lanes != 0; lanes &= lanes - 1) {
            position.pending[static_cast<unsigned>(std::countr_zero(lanes))] +=
                static_cast<std::int32_t>(take_signed(in));
        }
    }
    return reached;
}

}  // namespace tallis::translator
