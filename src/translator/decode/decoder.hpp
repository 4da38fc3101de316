// Turns bytes into an Instruction. The only way to Zydis.
#pragma once

#include <optional>
#include <span>

#include "translator/decode/instruction.hpp"

namespace tallis::translator {

// Operands are slow to decode, so the decoder skips them unless something here depends on them.
struct DecodeNeeds {
    EventMask events;
    bool low_vectors = false;  // the use of xmm8 to xmm15; that of the upper 16 is always found
    bool stores = false;
};

// `bytes` may end anywhere. An instruction that runs past them is Flow::unknown.
void decode(Address address, std::span<const std::uint8_t> bytes, const DecodeNeeds& needs,
            Instruction& instruction);

// Somewhere in the module that holds Zydis.
Address address_in_decoder();

// Where the instruction stores `source`, if it is a plain 64-bit store of that register.
std::optional<PlainOperand> place_of_store(const Instruction& instruction, Register source);

}  // namespace tallis::translator
