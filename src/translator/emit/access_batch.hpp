// The accesses of several instructions that can be written to the trace in one go.
#pragma once

#include <array>
#include <span>

#include "translator/decode/accesses.hpp"

namespace tallis::translator {

class AccessBatch {
public:
    // Takes instructions while their addresses follow from the registers as they are before the
    // first. Returns the first that it does not cover.
    const Instruction* gather(std::span<const Instruction> instructions,
                              const Instruction* step_begin);

    [[nodiscard]] std::span<const Access> accesses() const { return {accesses_.data(), size_}; }
    [[nodiscard]] unsigned index_bits() const { return index_bits_; }
    [[nodiscard]] unsigned index_register() const { return index_register_; }

private:
    bool merge(const Access& access);

    std::array<Access, 16> accesses_;
    std::size_t size_ = 0;
    unsigned index_bits_ = 0;
    unsigned index_register_ = 0;
};

}  // namespace tallis::translator
