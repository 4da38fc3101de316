// Which load, store and atomic events an instruction adds to.
#include <algorithm>

#include "translator/decode/zydis.hpp"

namespace tallis::translator {

bool only_names_memory(const Decoded& decoded) {
    switch (decoded->meta.category) {
        case ZYDIS_CATEGORY_NOP:
        case ZYDIS_CATEGORY_WIDENOP:
        case ZYDIS_CATEGORY_PREFETCH:
        case ZYDIS_CATEGORY_PREFETCHWT1:
        case ZYDIS_CATEGORY_CLFLUSHOPT:
        case ZYDIS_CATEGORY_CLWB:
        case ZYDIS_CATEGORY_CLDEMOTE: return true;
        default:
            return decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
                   decoded->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
    }
}

unsigned scattered_elements(Decoded& decoded, const ZydisDecodedOperand& memory) {
    const unsigned index_bits = (decoded->opcode & 1U) != 0 ? 64 : 32;
    unsigned elements = vector_size(memory.mem.index) / index_bits;
    for (const ZydisDecodedOperand& operand : decoded.operands()) {
        if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && vector_size(operand.reg.value) != 0) {
            elements = std::min(elements, vector_size(operand.reg.value) / memory.size);
        }
    }
    return elements;
}

void weigh_memory(Decoded& decoded, Instruction& instruction) {
    if (only_names_memory(decoded)) return;
    unsigned loaded = 0;
    unsigned stored = 0;
    bool loads = false;
    bool stores = false;
    for (const ZydisDecodedOperand& operand : decoded.operands()) {
        if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
        const bool scattered = operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB;
        if (!scattered && operand.mem.type != ZYDIS_MEMOP_TYPE_MEM) continue;
        const unsigned bytes =
            operand.size / 8U * (scattered ? scattered_elements(decoded, operand) : 1);
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) {
            loads = true;
            loaded += bytes;
        }
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
            stores = true;
            stored += bytes;
        }
    }
    instruction.may_store = stores || decoded->mnemonic == ZYDIS_MNEMONIC_CLZERO;
    if (!loads && !stores) return;

    Weights& weights = instruction.weights;
    if (loads) weights.add(Event::loads);
    if (stores) weights.add(Event::stores);
    weights.add(Event::loads_and_stores, loads && stores ? 2 : 1);
    if (decoded.has(ZYDIS_ATTRIB_HAS_LOCK) || decoded->mnemonic == ZYDIS_MNEMONIC_XCHG) {
        weights.add(Event::atomic_instructions);
    }
    if (instruction.flow == Flow::repeated) {
        instruction.bytes_loaded = static_cast<std::uint8_t>(loaded);
        instruction.bytes_stored = static_cast<std::uint8_t>(stored);
    } else {
        weights.add(Event::load_bytes, loaded);
        weights.add(Event::store_bytes, stored);
    }
}

}  // namespace tallis::translator
