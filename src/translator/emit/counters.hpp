// Emits the code that counts, and that shares the counters' registers with the program.
#pragma once

#include "translator/emit/assembler.hpp"

namespace tallis::translator {

class CounterEmitter {
public:
    explicit CounterEmitter(Assembler& assembler) : out_{assembler} {}

    // Adds to the counters until `wanted` is what is pending.
    void settle(const Tally& wanted);

    // Without what is pending.
    void read_lane(unsigned lane, const Xbyak::Reg64& into);

    // Writes the first `lanes` to memory, and maybe more.
    void copy_lanes(unsigned lanes, const Xbyak::RegExp& place);

    // Before and after an instruction of the program's, which may name a borrowed register.
    void lend_to(const Instruction& instruction);
    void note_writes(const Instruction& instruction);
    [[nodiscard]] bool needs_lending(const Instruction& instruction) const {
        return borrowed_among(instruction.vectors_used) != 0;
    }

    // Brings the counters back into their registers, as every branch expects.
    void reclaim();

    // Around a gate, where the ABI lets every vector register be lost.
    void store_all();
    void load_all();

private:
    [[nodiscard]] std::uint8_t borrowed_among(std::uint32_t registers) const;
    [[nodiscard]] Xbyak::Xmm vector(unsigned index, unsigned bits) const;
    [[nodiscard]] Xbyak::Xmm bank_register(unsigned index) const;
    [[nodiscard]] std::size_t bank_slot(unsigned bank) const;
    void load(const Xbyak::Xmm& vector, std::size_t slot);
    void store(std::size_t slot, const Xbyak::Xmm& vector);
    void park(unsigned index);

    Assembler& out_;
    std::uint8_t changed_ = 0;  // lent registers that the program has written
};

}  // namespace tallis::translator
