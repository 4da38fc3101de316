// The program's restartable sequences (rseq), which the kernel cannot protect in the code cache.
#pragma once

#include <cstdint>
#include <optional>

#include "translator/decode/instruction.hpp"
#include "translator/platform/mapping.hpp"

namespace tallis::translator {

struct Sequence {
    AddressRange code;
    Address abort{};
    std::uint32_t signature = 0;
};

// Needs the translator's lock.
class Sequences {
public:
    [[nodiscard]] bool is_mapped() const { return known_.is_mapped(); }

    // A sequence is armed by a `lea` of its descriptor, and a store of that just before its start.
    // If these two do that, remembers the sequence and returns where the store goes.
    std::optional<PlainOperand> learn(const Instruction& load, const Instruction& store);

    [[nodiscard]] const Sequence* find(Address pc) const;
    [[nodiscard]] bool any_in(AddressRange range) const;
    void forget(AddressRange range);

private:
    Pool<Sequence> known_{1U << 18U};
};

}  // namespace tallis::translator
