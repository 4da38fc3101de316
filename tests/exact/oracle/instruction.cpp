#include "instruction.hpp"

namespace oracle {
namespace {

// The low four bits of a Jcc opcode: three choose the condition, and the lowest negates it.
bool condition_holds(unsigned opcode, std::uint64_t flags) {
    const bool carry = (flags & ZYDIS_CPUFLAG_CF) != 0;
    const bool parity = (flags & ZYDIS_CPUFLAG_PF) != 0;
    const bool zero = (flags & ZYDIS_CPUFLAG_ZF) != 0;
    const bool sign = (flags & ZYDIS_CPUFLAG_SF) != 0;
    const bool overflow = (flags & ZYDIS_CPUFLAG_OF) != 0;
    const bool less = sign != overflow;
    const std::array holds{overflow, carry, zero, carry || zero, sign, parity, less, less || zero};
    return holds.at(opcode >> 1U & 7U) != ((opcode & 1U) != 0);
}

}  // namespace

std::optional<Instruction> Instruction::decode(std::string_view code) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Instruction result;
    const ZyanStatus status = ZydisDecoderDecodeFull(&decoder, code.data(), code.size(),
                                                     &result.details_, result.operands_.data());
    if (!ZYAN_SUCCESS(status)) return std::nullopt;
    return result;
}

bool Instruction::is_system_call() const {
    return name() == "syscall" || name() == "sysenter" ||
           (name() == "int" && details_.raw.imm[0].value.u == 0x80);
}

bool Instruction::is_repeated() const {
    constexpr auto any_rep = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    return (details_.attributes & any_rep) != 0;
}

bool Instruction::is_conditional_branch() const {
    return (name().starts_with('j') && name() != "jmp") || name().starts_with("loop");
}

bool Instruction::is_taken(std::uint64_t flags, std::uint64_t rcx) const {
    const bool zero = (flags & ZYDIS_CPUFLAG_ZF) != 0;
    if (name().ends_with("cxz")) return counter(rcx) == 0;
    if (name() == "loop") return counter(rcx) != 1;
    if (name() == "loope") return counter(rcx) != 1 && zero;
    if (name() == "loopne") return counter(rcx) != 1 && !zero;
    return condition_holds(details_.opcode, flags);
}

}  // namespace oracle
