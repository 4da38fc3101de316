// Zydis's view of one instruction. Private to this folder.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <span>

#include "translator/decode/instruction.hpp"

namespace tallis::translator {

class Decoded {
public:
    explicit Decoded(std::span<const std::uint8_t> bytes) {
        ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        // No current processor has MPX, so its encodings are no-ops.
        ZydisDecoderEnableMode(&decoder_, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
        valid_ = ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder_, &context_, bytes.data(),
                                                            bytes.size(), &instruction_));
    }

    [[nodiscard]] bool is_valid() const { return valid_; }
    const ZydisDecodedInstruction* operator->() const { return &instruction_; }
    [[nodiscard]] bool has(ZydisInstructionAttributes attributes) const {
        return (instruction_.attributes & attributes) != 0;
    }

    // Hidden ones too. Decoded on first use.
    std::span<const ZydisDecodedOperand> operands() {
        if (!has_operands_ && instruction_.operand_count != 0) {
            ZydisDecoderDecodeOperands(&decoder_, &context_, &instruction_, operands_.data(),
                                       instruction_.operand_count);
        }
        has_operands_ = true;
        return {operands_.data(), instruction_.operand_count};
    }

private:
    ZydisDecoder decoder_;
    ZydisDecoderContext context_;
    ZydisDecodedInstruction instruction_;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands_;
    bool valid_ = false;
    bool has_operands_ = false;
};

// In bits; 0 for anything but an xmm, ymm or zmm register.
inline unsigned vector_size(ZydisRegister name) {
    if (name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_XMM31) return 128;
    if (name >= ZYDIS_REGISTER_YMM0 && name <= ZYDIS_REGISTER_YMM31) return 256;
    if (name >= ZYDIS_REGISTER_ZMM0 && name <= ZYDIS_REGISTER_ZMM31) return 512;
    return 0;
}

inline Register general_register(ZydisRegister name) {
    const bool is_general = name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15;
    return is_general ? static_cast<Register>(name - ZYDIS_REGISTER_RAX) : Register::none;
}

// It has a memory operand, and neither reads nor writes there.
bool only_names_memory(const Decoded& decoded);
// A gather or scatter has as many elements as both its index and its data register hold.
unsigned scattered_elements(Decoded& decoded, const ZydisDecodedOperand& memory);

void find_general_registers(Decoded& decoded, Instruction& instruction);
void summarise_accesses(Decoded& decoded, Instruction& instruction);
void weigh_control(const Decoded& decoded, Instruction& instruction);
void weigh_memory(Decoded& decoded, Instruction& instruction);
void weigh_arithmetic(Decoded& decoded, Instruction& instruction);

}  // namespace tallis::translator
