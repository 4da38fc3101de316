// Remembers decoded instructions by their opcode bytes, since a program uses few of them and the
// decoder is most of the cost of translating.
#pragma once

#include <array>
#include <cstdint>

#include "translator/decode/decoder.hpp"
#include "translator/platform/mapping.hpp"

namespace tallis::translator {

// An instruction's shape is its bytes up to any displacement or immediate. No shape is the start of
// another, so whichever one matches is the right one.
class ShapeCache {
public:
    // Like the decoder itself. Between clears, `needs` may differ only in `stores`.
    void decode(Address address, std::span<const std::uint8_t> bytes, const DecodeNeeds& needs,
                Instruction& instruction);
    void clear();
    [[nodiscard]] bool is_mapped() const { return entries_.is_mapped(); }

private:
    static constexpr std::size_t longest_shape = 6;
    static constexpr unsigned slot_bits = 14;

    std::uint16_t& slot_for(std::uint64_t key);

    std::array<std::uint16_t, 1U << slot_bits> slots_{};
    std::array<std::uint8_t, 1U << slot_bits> sizes_{};  // less one, guessed from three bytes
    // An entry is its key, and then an Instruction from its length up to its last weight.
    Pool<std::array<std::uint64_t, 2>> entries_{1U << 16U};
};

}  // namespace tallis::translator
