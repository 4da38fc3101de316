// The words that an instruction adds to a trace's access stream, as sums that emitted code can do.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "translator/decode/instruction.hpp"

namespace tallis::translator {

struct Access {
    PlainOperand place;
    std::uint64_t constant = 0;  // the address, without a base or an index
    bool is_32_bit = false;
    unsigned size = 0;
    bool is_store = false;
    unsigned instruction = 0;  // its place in the block

    [[nodiscard]] bool is_constant() const {
        return place.base == Register::none && place.index == Register::none;
    }
    [[nodiscard]] unsigned registers() const { return bit_of(place.base) | bit_of(place.index); }
};

struct Accesses {
    std::array<Access, 3> items;
    unsigned size = 0;

    // The vector of indexes that follows the items of a gather or scatter.
    unsigned index_bits = 0;
    unsigned index_register = 0;

    [[nodiscard]] const Access* begin() const { return items.data(); }
    [[nodiscard]] const Access* end() const { return items.data() + size; }
};

Accesses accesses_of(const Instruction& instruction);

// If it moves rsp by a known amount.
std::optional<int> stack_change_of(const Instruction& instruction);

}  // namespace tallis::translator
