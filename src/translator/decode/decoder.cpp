#include "translator/decode/decoder.hpp"

#include <algorithm>
#include <cstring>

#include "translator/decode/zydis.hpp"

namespace tallis::translator {
namespace {

constexpr EventMask memory_events{Event::loads,      Event::stores,      Event::loads_and_stores,
                                  Event::load_bytes, Event::store_bytes, Event::atomic_instructions,
                                  Event::ticks};
constexpr EventMask arithmetic_events = EventMask{Event::vector_instructions, Event::ticks} |
                                        EventMask::range(Event::fp_instructions, exact_event_count);

Flow branch_flow(const Decoded& decoded, Flow direct, Flow indirect) {
    // Intel and AMD disagree on a 16-bit near branch. REX.W, as in TLS calls, overrides it.
    const bool is_16_bit = decoded.has(ZYDIS_ATTRIB_HAS_OPERANDSIZE) && decoded->raw.rex.W == 0;
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || is_16_bit) return Flow::in_place;
    if (!decoded.has(ZYDIS_ATTRIB_HAS_MODRM)) return direct;
    return decoded->address_width == 64 ? indirect : Flow::in_place;
}

Flow flow_of(const Decoded& decoded) {
    constexpr std::uint8_t gs_number = 5;
    if (decoded.has(ZYDIS_ATTRIB_HAS_SEGMENT_GS)) return Flow::in_place;
    switch (decoded->mnemonic) {
        case ZYDIS_MNEMONIC_JMP: return branch_flow(decoded, Flow::jump, Flow::indirect_jump);
        case ZYDIS_MNEMONIC_CALL: return branch_flow(decoded, Flow::call, Flow::indirect_call);
        case ZYDIS_MNEMONIC_RET: return branch_flow(decoded, Flow::near_return, Flow::near_return);
        case ZYDIS_MNEMONIC_LOOP:
        case ZYDIS_MNEMONIC_LOOPE:
        case ZYDIS_MNEMONIC_LOOPNE:
        case ZYDIS_MNEMONIC_JRCXZ:
        case ZYDIS_MNEMONIC_JECXZ: return branch_flow(decoded, Flow::counted_loop, Flow::in_place);
        case ZYDIS_MNEMONIC_SYSCALL: return Flow::system_call;
        case ZYDIS_MNEMONIC_INT3: return Flow::breakpoint;
        case ZYDIS_MNEMONIC_INT1:
        case ZYDIS_MNEMONIC_HLT:
        case ZYDIS_MNEMONIC_UD0:
        case ZYDIS_MNEMONIC_UD1:
        case ZYDIS_MNEMONIC_UD2: return Flow::trap;
        case ZYDIS_MNEMONIC_POPF:
        case ZYDIS_MNEMONIC_POPFQ: return Flow::pop_flags;
        case ZYDIS_MNEMONIC_CPUID:
        case ZYDIS_MNEMONIC_XGETBV: return Flow::identify;
        case ZYDIS_MNEMONIC_FXSAVE:
        case ZYDIS_MNEMONIC_FXSAVE64:
        case ZYDIS_MNEMONIC_FXRSTOR:
        case ZYDIS_MNEMONIC_FXRSTOR64: return Flow::save_state;
        case ZYDIS_MNEMONIC_XSETBV:
        case ZYDIS_MNEMONIC_XEND:
        case ZYDIS_MNEMONIC_XABORT: return Flow::plain;
        case ZYDIS_MNEMONIC_SYSENTER:
        case ZYDIS_MNEMONIC_IRET:
        case ZYDIS_MNEMONIC_IRETD:
        case ZYDIS_MNEMONIC_IRETQ:
        case ZYDIS_MNEMONIC_XBEGIN:
        case ZYDIS_MNEMONIC_RDGSBASE:
        case ZYDIS_MNEMONIC_WRGSBASE:
        case ZYDIS_MNEMONIC_LGS: return Flow::in_place;
        case ZYDIS_MNEMONIC_MOV:
            return decoded->opcode == 0x8e && decoded->raw.modrm.reg == gs_number ? Flow::in_place
                                                                                  : Flow::plain;
        case ZYDIS_MNEMONIC_POP: return decoded->opcode == 0xa9 ? Flow::in_place : Flow::plain;
        default: break;
    }
    switch (decoded->meta.category) {
        case ZYDIS_CATEGORY_COND_BR: return branch_flow(decoded, Flow::conditional, Flow::in_place);
        case ZYDIS_CATEGORY_XSAVE:
        case ZYDIS_CATEGORY_XSAVEOPT: return Flow::save_state;
        case ZYDIS_CATEGORY_STRINGOP:
            return decoded.has(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
                               ZYDIS_ATTRIB_HAS_REPNE)
                       ? Flow::repeated
                       : Flow::plain;
        default: return Flow::plain;
    }
}

PlainOperand first_operand(Decoded& decoded) {
    const ZydisDecodedOperand& operand = decoded.operands().front();
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        return {.base = general_register(operand.reg.value)};
    }
    return {.in_memory = true,
            .uses_fs = operand.mem.segment == ZYDIS_REGISTER_FS,
            .base = general_register(operand.mem.base),
            .index = general_register(operand.mem.index),
            .scale = operand.mem.scale,
            .displacement = static_cast<std::int32_t>(operand.mem.disp.value)};
}

// Finds a register that could replace RIP as the base by a change to the ModRM byte alone. No
// instruction with a ModRM operand uses rbp, rsi or rdi implicitly, and at most two are named.
void find_spare_base(const Decoded& decoded, Instruction& instruction) {
    const auto& raw = decoded->raw;
    unsigned extension = 0;
    unsigned second = 0;
    const auto take_inverted = [&](const auto& prefix) {
        extension = prefix.B ^ 1U;
        second = ~unsigned{prefix.vvvv} & 7U;
        instruction.extends_index = prefix.X == 0;
    };
    if (decoded.has(ZYDIS_ATTRIB_HAS_REX)) {
        extension = raw.rex.B;
        instruction.extends_index = raw.rex.X != 0;
    }
    if (decoded.has(ZYDIS_ATTRIB_HAS_VEX)) take_inverted(raw.vex);
    if (decoded.has(ZYDIS_ATTRIB_HAS_XOP)) take_inverted(raw.xop);
    if (decoded.has(ZYDIS_ATTRIB_HAS_EVEX)) take_inverted(raw.evex);
    auto number = static_cast<unsigned>(Register::rdi);
    while (number == raw.modrm.reg || number == second) --number;
    instruction.spare_base = static_cast<Register>(number + 8 * extension);
}

void find_relative_target(const Decoded& decoded, Instruction& instruction) {
    const auto& raw = decoded->raw;
    if (raw.imm[0].is_relative != 0) {
        instruction.distance_offset = raw.imm[0].offset;
        instruction.is_distance_short = raw.imm[0].size == 8;
        return;
    }
    if (raw.disp.size != 32 || !decoded.has(ZYDIS_ATTRIB_HAS_MODRM) || raw.modrm.mod != 0 ||
        raw.modrm.rm != 5) {
        return;
    }
    if (decoded->address_width != 64) instruction.flow = Flow::in_place;
    instruction.distance_offset = raw.disp.offset;
    instruction.modrm_offset = raw.modrm.offset;
    find_spare_base(decoded, instruction);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA && decoded->operand_width == 64) {
        instruction.loads_address_into = static_cast<Register>(raw.modrm.reg + 8 * raw.rex.R);
    }
}

std::uint8_t shape_size_of(const Decoded& decoded, Flow flow) {
    const auto& raw = decoded->raw;
    if (raw.disp.size == 0 && raw.imm[0].size == 0 &&
        decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW) {
        return decoded->length;
    }
    // Elsewhere, the last bytes may hold a register, an opcode or an operand that we keep.
    const bool is_simple = flow == Flow::plain || flow == Flow::conditional || flow == Flow::jump ||
                           flow == Flow::call;
    if (!is_simple || decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
        decoded->mnemonic == ZYDIS_MNEMONIC_INT || decoded->mnemonic == ZYDIS_MNEMONIC_ENTER) {
        return 0;
    }
    return raw.disp.size != 0 ? raw.disp.offset : raw.imm[0].offset;
}

bool may_use_borrowed_vectors(const Decoded& decoded, const DecodeNeeds& needs) {
    if (decoded.has(ZYDIS_ATTRIB_HAS_EVEX)) return true;
    if (!needs.low_vectors) return false;
    return decoded.has(ZYDIS_ATTRIB_HAS_VEX | ZYDIS_ATTRIB_HAS_XOP) ||
           (decoded.has(ZYDIS_ATTRIB_HAS_REX) && decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT);
}

// Decoding the operands is slow, and few instructions name r10 or r11.
bool may_use_own_registers(const Decoded& decoded) {
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) return true;
    const auto& raw = decoded->raw;
    const auto is_own = [](unsigned extension, unsigned field) {
        return extension != 0 && (field & 6U) == 2;
    };
    if (!decoded.has(ZYDIS_ATTRIB_HAS_MODRM)) return is_own(raw.rex.B, decoded->opcode);
    return is_own(raw.rex.R, raw.modrm.reg) || is_own(raw.rex.B, raw.modrm.rm) ||
           (decoded.has(ZYDIS_ATTRIB_HAS_SIB) &&
            (is_own(raw.rex.B, raw.sib.base) || is_own(raw.rex.X, raw.sib.index)));
}

void find_vectors(Decoded& decoded, Instruction& instruction) {
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
        instruction.vector_width = VectorWidth::narrow;
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ||
        decoded->mnemonic == ZYDIS_MNEMONIC_VZEROALL) {
        instruction.vectors_used = instruction.vectors_written = 0xffff;
        return;
    }
    for (const ZydisDecodedOperand& operand : decoded.operands()) {
        const bool is_register = operand.type == ZYDIS_OPERAND_TYPE_REGISTER;
        if (!is_register && operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
        const ZydisRegister name = is_register ? operand.reg.value : operand.mem.index;
        if (vector_size(name) == 0) continue;
        // A gather that faults half-way has written some of its register.
        if (vector_size(name) > 128 || !is_register) instruction.vector_width = VectorWidth::wide;
        const std::uint32_t bit = 1U << static_cast<unsigned>(ZydisRegisterGetId(name));
        instruction.vectors_used |= bit;
        if (is_register && (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
            instruction.vectors_written |= bit;
        }
    }
}

}  // namespace

Address address_in_decoder() {
    return address_of(ZydisMnemonicGetString(ZYDIS_MNEMONIC_NOP));
}

std::optional<PlainOperand> place_of_store(const Instruction& instruction, Register source) {
    Decoded decoded{instruction.code()};
    if (!decoded.is_valid() || decoded->mnemonic != ZYDIS_MNEMONIC_MOV ||
        instruction.flow != Flow::plain || decoded->address_width != 64 ||
        instruction.is_rip_relative()) {
        return std::nullopt;
    }
    const ZydisDecodedOperand& value = decoded.operands()[1];
    const bool stores_source =
        value.type == ZYDIS_OPERAND_TYPE_REGISTER && general_register(value.reg.value) == source;
    return stores_source ? std::optional{first_operand(decoded)} : std::nullopt;
}

void decode(Address address, std::span<const std::uint8_t> bytes, const DecodeNeeds& needs,
            Instruction& instruction) {
    instruction = {};
    instruction.address = address;
    // Decoding a copy keeps the result true to `bytes` while another thread rewrites the original.
    const std::size_t available = std::min(bytes.size(), instruction.bytes.size());
    if (available == 0) return;
    std::memcpy(instruction.bytes.data(), bytes.data(), available);
    Decoded decoded{{instruction.bytes.data(), available}};
    if (!decoded.is_valid() || decoded.has(ZYDIS_ATTRIB_HAS_MVEX)) return;

    instruction.length = decoded->length;
    instruction.flow = flow_of(decoded);
    instruction.condition = decoded->opcode & 0xfU;
    instruction.short_counter = decoded->address_width == 32;
    find_relative_target(decoded, instruction);
    instruction.place_at(address);
    instruction.pushes_flags =
        decoded->mnemonic == ZYDIS_MNEMONIC_PUSHF || decoded->mnemonic == ZYDIS_MNEMONIC_PUSHFQ;
    instruction.has_memory_operand =
        decoded->meta.category == ZYDIS_CATEGORY_STRINGOP ||
        (decoded.has(ZYDIS_ATTRIB_HAS_MODRM) && decoded->raw.modrm.mod != 3 &&
         decoded->mnemonic != ZYDIS_MNEMONIC_LEA && decoded->mnemonic != ZYDIS_MNEMONIC_NOP);
    instruction.shape_size = shape_size_of(decoded, instruction.flow);
    if (instruction.flow == Flow::near_return) {
        instruction.popped_bytes = static_cast<std::uint16_t>(decoded->raw.imm[0].value.u);
    }
    if (instruction.flow == Flow::indirect_jump || instruction.flow == Flow::indirect_call) {
        instruction.operand = first_operand(decoded);
    }
    if (instruction.flow == Flow::save_state) {
        const PlainOperand place = first_operand(decoded);
        instruction.addresses_through_rax =
            place.base == Register::rax || place.index == Register::rax;
    }
    if (may_use_borrowed_vectors(decoded, needs)) find_vectors(decoded, instruction);

    weigh_control(decoded, instruction);
    if (needs.stores || !(needs.events & memory_events).empty()) weigh_memory(decoded, instruction);
    if (!(needs.events & arithmetic_events).empty()) weigh_arithmetic(decoded, instruction);
    const bool traces_accesses = needs.events.contains(Event::access_bytes);
    if (traces_accesses || may_use_own_registers(decoded))
        find_general_registers(decoded, instruction);
    if (traces_accesses) summarise_accesses(decoded, instruction);
}

}  // namespace tallis::translator
