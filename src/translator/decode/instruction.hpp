// One decoded instruction, reduced to what translating and counting need.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "translator/event.hpp"
#include "translator/platform/address.hpp"
#include "translator/platform/context.hpp"

namespace tallis::translator {

enum class Flow : std::uint8_t {
    plain,
    conditional,   // jcc
    counted_loop,  // loop, loope, loopne, jrcxz: these have no long form
    jump,
    call,
    indirect_jump,
    indirect_call,
    near_return,
    system_call,
    trap,        // always traps or faults, so nothing follows it
    breakpoint,  // int3
    pop_flags,   // may set the trap flag
    repeated,    // a string instruction with rep
    save_state,  // the xsave and fxsave families, and their restores
    identify,    // cpuid, xgetbv
    in_place,    // runs at its own address: it uses GS, or leaves by a way that we cannot follow
    unknown,     // undecodable
};

// How an instruction treats the part of a vector register above its low 128 bits.
enum class VectorWidth : std::uint8_t {
    legacy,  // keeps it
    narrow,  // ignores it, and zeroes it on a write
    wide,    // uses it
};

// A register (the base, alone), or a word in memory.
struct PlainOperand {
    bool in_memory = false;
    bool uses_fs = false;
    Register base = Register::none;
    Register index = Register::none;
    std::uint8_t scale = 1;
    std::int32_t displacement = 0;
};

struct Weight {
    Event event;
    std::uint16_t amount;
};

// What one execution adds to the counts. A conditional branch is weighed as not taken.
class Weights {
public:
    void clear() { size_ = 0; }
    void add(Event event, unsigned amount = 1) {
        items_[size_++] = {event, static_cast<std::uint16_t>(amount)};
    }
    [[nodiscard]] const Weight* begin() const { return items_.data(); }
    [[nodiscard]] const Weight* end() const { return items_.data() + size_; }

private:
    std::uint8_t size_ = 0;
    std::array<Weight, 20> items_;
};

inline constexpr std::size_t longest_instruction = 15;

struct Instruction {
    Address address{};
    Address target{};  // of a direct branch, or of a RIP-relative operand
    std::array<std::uint8_t, 16> bytes{};
    std::uint8_t length = 0;
    Flow flow = Flow::unknown;
    std::uint8_t condition = 0;  // of a jcc
    std::uint16_t popped_bytes = 0;

    // How many of the first bytes decide all but the target. 0 if there is more to it than that.
    std::uint8_t shape_size = 0;
    std::uint8_t distance_offset = 0;  // of the field that gives the target; 0 without one
    bool is_distance_short = false;

    // With a RIP-relative operand.
    std::uint8_t modrm_offset = 0;  // 0 without one
    bool extends_index = false;
    Register spare_base = Register::none;
    Register loads_address_into = Register::none;  // a 64-bit lea

    std::uint32_t vectors_used = 0;  // a bit for each register
    std::uint32_t vectors_written = 0;
    VectorWidth vector_width = VectorWidth::legacy;

    bool has_memory_operand = false;  // other than the stack
    bool pushes_flags = false;
    bool may_store = false;
    bool addresses_through_rax = false;  // known for Flow::save_state only
    bool short_counter = false;          // a rep that counts in ecx
    std::uint8_t bytes_loaded = 0;       // by each round of a rep
    std::uint8_t bytes_stored = 0;       // by each round of a rep
    PlainOperand operand;                // of an indirect branch
    bool is_counted = true;              // false for our own code, which has no weights

    // In a trace.
    std::uint8_t access_words = 0;  // at most
    std::int8_t stack_change = 0;   // of a push or pop

    // Outside a trace, only r10 and r11 are sure to be found.
    std::uint16_t registers_written = 0;
    std::uint16_t registers_used = 0;

    Weights weights;  // last, as most of it is unused

    void place_at(Address place) {
        address = place;
        if (distance_offset == 0) return;
        std::int32_t distance = (bytes[distance_offset] ^ 0x80) - 0x80;
        if (!is_distance_short) std::memcpy(&distance, &bytes[distance_offset], sizeof distance);
        target = next() + static_cast<std::uint64_t>(distance);
    }

    [[nodiscard]] Address next() const { return address + length; }
    [[nodiscard]] bool is_rip_relative() const { return modrm_offset != 0; }
    [[nodiscard]] bool is_call() const { return flow == Flow::call || flow == Flow::indirect_call; }
    [[nodiscard]] bool may_change_frame() const {
        return is_call() || flow == Flow::near_return || flow == Flow::indirect_jump;
    }
    [[nodiscard]] bool is_conditional() const {
        return flow == Flow::conditional || flow == Flow::counted_loop;
    }
    [[nodiscard]] std::span<const std::uint8_t> code() const { return {bytes.data(), length}; }
};

}  // namespace tallis::translator
