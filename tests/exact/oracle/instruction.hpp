// One decoded instruction, and what the tracer needs to know about it.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace oracle {

class Instruction {
public:
    static std::optional<Instruction> decode(std::string_view code);

    [[nodiscard]] const ZydisDecodedInstruction& details() const { return details_; }
    [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
        return {operands_.data(), details_.operand_count};
    }
    [[nodiscard]] std::string_view name() const {
        return ZydisMnemonicGetString(details_.mnemonic);
    }

    [[nodiscard]] bool is_system_call() const;
    [[nodiscard]] bool is_repeated() const;
    [[nodiscard]] bool is_conditional_branch() const;

    // Decided from the state before it runs, since a branch may target the next instruction.
    [[nodiscard]] bool is_taken(std::uint64_t flags, std::uint64_t rcx) const;

    // The part of rcx that `rep`, `loop` and `jrcxz` use.
    [[nodiscard]] std::uint64_t counter(std::uint64_t rcx) const {
        return details_.address_width == 32 ? static_cast<std::uint32_t>(rcx) : rcx;
    }

private:
    ZydisDecodedInstruction details_{};
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands_{};
};

}  // namespace oracle
