// Which instruction, branch and system-call events an instruction adds to.
#include "translator/decode/zydis.hpp"

namespace tallis::translator {

void weigh_control(const Decoded& decoded, Instruction& instruction) {
    Weights& weights = instruction.weights;
    weights.add(Event::instructions);
    switch (decoded->mnemonic) {
        case ZYDIS_MNEMONIC_CALL: weights.add(Event::calls); break;
        case ZYDIS_MNEMONIC_RET: weights.add(Event::returns); break;
        case ZYDIS_MNEMONIC_JMP: break;
        case ZYDIS_MNEMONIC_INT:
            if (decoded->raw.imm[0].value.u != 0x80) return;
            [[fallthrough]];
        case ZYDIS_MNEMONIC_SYSCALL:
        case ZYDIS_MNEMONIC_SYSENTER: weights.add(Event::system_calls); return;
        case ZYDIS_MNEMONIC_XBEGIN:
        case ZYDIS_MNEMONIC_XEND: return;
        default:
            if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR) {
                weights.add(Event::branches);
                weights.add(Event::conditional_branches);
                weights.add(Event::not_taken_branches);
            }
            return;
    }
    weights.add(Event::branches);
    weights.add(Event::unconditional_branches);
    if (decoded.has(ZYDIS_ATTRIB_HAS_MODRM)) weights.add(Event::indirect_branches);
}

}  // namespace tallis::translator
