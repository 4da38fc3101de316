#include "translator/cache/marks.hpp"

#include <bit>
#include <cstdlib>

// A mark is its distance from the last one, and then a head byte. A short head says it all. A long
// one has the stage and the flags below, and whatever changed follows. Numbers take seven bits a
// byte.
namespace tallis::translator {
namespace {

constexpr unsigned stage_bits = 0x0f;
constexpr unsigned pc_changed = 0x10;
constexpr unsigned lending_changed = 0x20;
constexpr unsigned lanes_changed = 0x40;

// A short head has the stage in its lowest bit, an amount for the first lane, and one of these.
constexpr unsigned is_short = 0x80;
constexpr unsigned short_stage_bits = 1;
constexpr int largest_short_amount = 15;
constexpr unsigned step_shift = 5;
enum class Step : std::uint8_t { none, subtracted, copied, short_branch };
static_assert(Stage::settled == Stage{0} && Stage::copied == Stage{1});

constexpr unsigned more_bytes = 0x80;

unsigned stage_bits_of(unsigned head) {
    return (head & is_short) != 0 ? short_stage_bits : stage_bits;
}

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

void take_step(unsigned head, std::uint32_t distance, Position& position) {
    const auto step = static_cast<Step>((head & ~is_short) >> step_shift);
    if (step >= Step::copied) position.pc = position.pc + (step == Step::copied ? distance : 2);
    const auto amount = static_cast<int>(head >> 1U & unsigned{largest_short_amount});
    if (amount != 0) position.pending[0] += step == Step::subtracted ? -amount : amount;
}

void take_changes(unsigned head, const std::uint8_t*& in, Position& position) {
    if (position.stage == Stage::base_spilled) position.base = static_cast<Register>(*in++);
    if ((head & pc_changed) != 0)
        position.pc = position.pc + static_cast<std::uint64_t>(take_signed(in));
    if ((head & lending_changed) != 0) {
        const std::uint64_t lending = take(in);
        position.lent = lending & 0xfU;
        position.lent_whole = lending >> 4U & 0xfU;
        position.taken = static_cast<std::uint16_t>(lending >> 8U);
        position.block += static_cast<std::uint32_t>(take_signed(in));
    }
    if ((head & lanes_changed) == 0) return;
    for (std::uint64_t lanes = position.pending.size() > 1 ? take(in) : 1; lanes != 0;
         lanes &= lanes - 1) {
        position.pending[static_cast<unsigned>(std::countr_zero(lanes))] +=
            static_cast<std::int32_t>(take_signed(in));
    }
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

// Zero if there is none.
unsigned MarkWriter::short_head(std::uint32_t distance, const Position& position) const {
    const int amount = position.pending.size() == 0 ? 0 : position.pending[0] - last_.pending[0];
    const std::uint64_t advance = position.pc - last_.pc;
    if (position.stage > Stage::copied || std::abs(amount) > largest_short_amount ||
        (advance != 0 && (amount < 0 || (advance != distance && advance != 2)))) {
        return 0;
    }
    Step step = advance == distance ? Step::copied : Step::short_branch;
    if (advance == 0) step = amount < 0 ? Step::subtracted : Step::none;
    return is_short | static_cast<unsigned>(step) << step_shift |
           static_cast<unsigned>(std::abs(amount)) << 1U | static_cast<unsigned>(position.stage);
}

void MarkWriter::put_changes(const Position& position, bool lending_differs, std::uint64_t lanes) {
    *out_++ = static_cast<std::uint8_t>(
        static_cast<unsigned>(position.stage) | (position.pc != last_.pc ? pc_changed : 0) |
        (lending_differs ? lending_changed : 0) | (lanes != 0 ? lanes_changed : 0));
    if (position.stage == Stage::base_spilled) *out_++ = static_cast<std::uint8_t>(position.base);
    if (position.pc != last_.pc) put_signed(static_cast<std::int64_t>(position.pc - last_.pc));
    if (lending_differs) {
        put(position.lent | position.lent_whole << 4U | unsigned{position.taken} << 8U);
        put_signed(std::int64_t{position.block} - last_.block);
        last_.lent = position.lent;
        last_.lent_whole = position.lent_whole;
        last_.taken = position.taken;
        last_.block = position.block;
    }
    if (lanes != 0 && position.pending.size() > 1) put(lanes);
    for (; lanes != 0; lanes &= lanes - 1) {
        const auto lane = static_cast<unsigned>(std::countr_zero(lanes));
        put_signed(position.pending[lane] - last_.pending[lane]);
        last_.pending[lane] = position.pending[lane];
    }
}

void MarkWriter::write(std::uint32_t offset, const Position& position) {
    std::uint64_t lanes = 0;
    for (unsigned lane = 0; lane < position.pending.size(); ++lane) {
        if (position.pending[lane] != last_.pending[lane]) lanes |= std::uint64_t{1} << lane;
    }
    const bool lending_differs = position.lent != last_.lent ||
                                 position.lent_whole != last_.lent_whole ||
                                 position.taken != last_.taken || position.block != last_.block;
    const std::uint32_t distance = offset - last_offset_;
    if (lanes == 0 && !lending_differs && position.pc == last_.pc &&
        last_.stage == Stage::settled) {
        if (position.stage == Stage::settled) return;
        // Copying mostly begins just where a mark is.
        if (position.stage == Stage::copied && distance == 0 && last_head_ != nullptr) {
            *last_head_ |= static_cast<std::uint8_t>(last_.stage = Stage::copied);
            return;
        }
    }

    put(distance);
    last_head_ = out_;
    if (const unsigned head = lanes > 1 || lending_differs ? 0 : short_head(distance, position)) {
        *out_++ = static_cast<std::uint8_t>(head);
        if (lanes != 0) last_.pending[0] = position.pending[0];
    } else {
        put_changes(position, lending_differs, lanes);
    }
    last_offset_ = offset;
    last_.pc = position.pc;
    last_.stage = position.stage;
}

std::uint32_t replay_marks(std::span<const std::uint8_t> marks, std::uint32_t offset,
                           Position& position) {
    std::uint32_t reached = 0;
    for (const std::uint8_t* in = marks.data(); in != marks.data() + marks.size();) {
        const auto distance = static_cast<std::uint32_t>(take(in));
        if (reached + distance > offset) break;
        reached += distance;
        const unsigned head = *in++;
        position.stage = static_cast<Stage>(head & stage_bits_of(head));
        if ((head & is_short) != 0) {
            take_step(head, distance, position);
        } else {
            take_changes(head, in, position);
        }
    }
    return reached;
}

}  // namespace tallis::translator
