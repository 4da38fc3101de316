#include "translator/decode/accesses.hpp"

#include <algorithm>

#include "models/trace.hpp"
#include "translator/decode/zydis.hpp"

namespace tallis::translator {
namespace {

Register enclosing(ZydisRegister name) {
    return general_register(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
}

bool is_on_stack(const ZydisDecodedOperand& operand) {
    return operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
           operand.mem.base == ZYDIS_REGISTER_RSP;
}

Access access_for(const Decoded& decoded, const ZydisDecodedOperand& operand,
                  const Instruction& instruction) {
    Access access{.place{.uses_fs = operand.mem.segment == ZYDIS_REGISTER_FS,
                         .base = enclosing(operand.mem.base),
                         .index = enclosing(operand.mem.index),
                         .scale = std::max<std::uint8_t>(operand.mem.scale, 1),
                         .displacement = static_cast<std::int32_t>(operand.mem.disp.value)},
                  .constant = static_cast<std::uint64_t>(operand.mem.disp.value),
                  .is_32_bit = decoded->address_width == 32 && !is_on_stack(operand),
                  .size = std::clamp(operand.size / 8U, 1U, models::access::largest),
                  .is_store = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) == 0};
    if (operand.mem.base == ZYDIS_REGISTER_RIP) access.constant = value_of(instruction.target);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_XLAT) access.place.index = Register::none;
    if (is_on_stack(operand))
        access.place.displacement = access.is_store ? -static_cast<int>(access.size) : 0;
    return access;
}

Accesses find_accesses(Decoded& decoded, const Instruction& instruction) {
    Accesses found;
    if (only_names_memory(decoded)) return found;
    const auto add = [&](const Access& access) {
        if (found.size < found.items.size()) found.items[found.size++] = access;
    };
    // A comparison may stop early, so only its first round is known.
    const bool repeats = instruction.flow == Flow::repeated && decoded.has(ZYDIS_ATTRIB_HAS_REP);
    if (repeats) {
        add({.place{.base = Register::rcx},
             .is_32_bit = instruction.short_counter,
             .size = models::access::repeat});
    }
    for (const ZydisDecodedOperand& operand : decoded.operands()) {
        if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
        if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
            const unsigned width = (decoded->opcode & 1U) != 0 ? 8 : 4;
            add({.constant = scattered_elements(decoded, operand) | width << 8U |
                             unsigned{operand.mem.scale} << 16U,
                 .size = models::access::scatter});
            found.index_bits = vector_size(operand.mem.index);
            found.index_register = static_cast<std::uint8_t>(ZydisRegisterGetId(operand.mem.index));
        } else if (operand.mem.type != ZYDIS_MEMOP_TYPE_MEM) {
            continue;
        }
        add(access_for(decoded, operand, instruction));
    }
    // Loads come first.
    Access* const pair = found.items.data() + (repeats ? 1 : 0);
    if (found.end() == pair + 2 && pair[0].is_store) std::swap(pair[0], pair[1]);
    if (repeats) found.items[0].is_store = found.size == 3;
    return found;
}

}  // namespace

Accesses accesses_of(const Instruction& instruction) {
    Decoded decoded{instruction.code()};
    return find_accesses(decoded, instruction);
}

std::optional<int> stack_change_of(const Instruction& instruction) {
    constexpr std::array<std::uint8_t, 3> add_to_rsp{0x48, 0x83, 0xc4};
    constexpr std::array<std::uint8_t, 3> subtract_from_rsp{0x48, 0x83, 0xec};
    const std::span opening = std::span{instruction.bytes}.first<3>();
    const int amount = (instruction.bytes[3] ^ 0x80) - 0x80;
    if (std::ranges::equal(opening, add_to_rsp)) return amount;
    if (std::ranges::equal(opening, subtract_from_rsp)) return -amount;
    if (instruction.stack_change != 0) return instruction.stack_change;
    return std::nullopt;
}

void find_general_registers(Decoded& decoded, Instruction& instruction) {
    unsigned used = 0;
    unsigned written = 0;
    for (const ZydisDecodedOperand& operand : decoded.operands()) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
            used |= bit_of(enclosing(operand.mem.base)) | bit_of(enclosing(operand.mem.index));
        if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
        const unsigned bit = bit_of(enclosing(operand.reg.value));
        used |= bit;
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) written |= bit;
    }
    if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        written |= bit_of(Register::rcx) | bit_of(Register::rsi) | bit_of(Register::rdi);
    instruction.registers_used = static_cast<std::uint16_t>(used);
    instruction.registers_written = static_cast<std::uint16_t>(written);
}

void summarise_accesses(Decoded& decoded, Instruction& instruction) {
    const Accesses found = find_accesses(decoded, instruction);
    instruction.access_words = static_cast<std::uint8_t>(
        found.size + (found.index_bits != 0 ? models::access::index_words : 0));

    const bool pushes = decoded->mnemonic == ZYDIS_MNEMONIC_PUSH;
    const bool pops = decoded->mnemonic == ZYDIS_MNEMONIC_POP &&
                      decoded.operands().front().type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      decoded.operands().front().reg.value != ZYDIS_REGISTER_RSP;
    if ((pushes || pops) && decoded->operand_width == 64)
        instruction.stack_change = pushes ? -8 : 8;
}

}  // namespace tallis::translator
