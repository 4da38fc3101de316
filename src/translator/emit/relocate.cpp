#include "translator/emit/relocate.hpp"

#include <cstring>

namespace tallis::translator {
namespace {

constexpr unsigned register_field = 0x38;
constexpr unsigned has_sib = 0x04;
constexpr unsigned base_and_displacement = 0x80;
constexpr std::uint8_t displacement_only = 0x25;  // as a SIB byte

void set_displacement(Address copy, const Instruction& instruction, std::uint64_t displacement) {
    const auto field = static_cast<std::uint32_t>(displacement);
    std::memcpy(pointer_to(copy + instruction.modrm_offset + 1), &field, sizeof field);
}

void step_past(const Instruction& instruction, Assembler& out) {
    out.position().pc = instruction.next();
    out.position().pending += instruction.weights;
    out.mark();
}

// Without a prefix that has an X bit, which would turn the SIB's "no index" into r12.
bool can_be_absolute(const Instruction& instruction) {
    return fits_32_bits(value_of(instruction.target)) && !instruction.extends_index &&
           instruction.length < longest_instruction;
}

//     add eax, [rip + x]    =>    add eax, [address]          in a program that is not PIE
void make_absolute(const Instruction& instruction, Assembler& out) {
    const std::span code = instruction.code();
    const std::span rest = code.subspan(instruction.modrm_offset + 5U);
    out.db(code.data(), instruction.modrm_offset);
    out.db(static_cast<int>((code[instruction.modrm_offset] & register_field) | has_sib));
    out.db(displacement_only);
    out.dd(static_cast<std::uint32_t>(instruction.target));
    out.db(rest.data(), rest.size());
    out.note_fixed_address();
}

//     add eax, [rip + x]    =>    mov gs:[saved], rdi
//                                 mov rdi, address
//                                 add eax, [rdi + 0]
//                                 mov rdi, gs:[saved]
void address_through_register(const Instruction& instruction, Assembler& out,
                              CounterEmitter& counters) {
    out.spill_base(instruction.spare_base);
    out.load_address(named(instruction.spare_base), instruction.target);
    const Address copy = out.copy(instruction);
    std::uint8_t& modrm = *pointer_to(copy + instruction.modrm_offset);
    modrm = static_cast<std::uint8_t>((modrm & register_field) | base_and_displacement |
                                      (static_cast<unsigned>(instruction.spare_base) & 7U));
    set_displacement(copy, instruction, 0);
    counters.note_writes(instruction);
    out.mark(Stage::base_spilled);
    out.restore_base();
}

}  // namespace

void relocate(const Instruction& instruction, Assembler& out, CounterEmitter& counters) {
    counters.lend_to(instruction);
    if (!instruction.is_rip_relative() || out.can_reach(instruction.target)) {
        const Address copy = out.copy(instruction);
        if (instruction.is_rip_relative()) {
            set_displacement(copy, instruction, instruction.target - (copy + instruction.length));
            out.note_near_address(instruction.length - (instruction.modrm_offset + 5U));
        }
        counters.note_writes(instruction);
        return;
    }
    out.end_copying();
    if (instruction.loads_address_into != Register::none) {
        out.load_address(named(instruction.loads_address_into), instruction.target);
    } else if (can_be_absolute(instruction)) {
        make_absolute(instruction, out);
    } else {
        address_through_register(instruction, out, counters);
        return;
    }
    step_past(instruction, out);
    counters.note_writes(instruction);
}

}  // namespace tallis::translator
