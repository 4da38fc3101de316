// Xbyak over the code cache, keeping a record of what each emitted instruction means.
#pragma once

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <cstddef>
#include <optional>
#include <span>

#include "translator/cache/code_cache.hpp"
#include "translator/cache/marks.hpp"
#include "translator/cache/modules.hpp"
#include "translator/emit/slots.hpp"

namespace tallis::translator {

// Only its constructor uses the heap. Xbyak's labels would, so jumps are resolved here instead.
class Assembler : public Xbyak::CodeGenerator {
public:
    Assembler(CodeCache& cache, Modules& modules);

    CodeCache& cache() { return cache_; }
    [[nodiscard]] const Plan& plan() const { return cache_.plan(); }
    [[nodiscard]] CodeOffset here() const {
        return CodeOffset{static_cast<std::uint32_t>(getSize())};
    }

    void begin_fragment(Address pc, std::uint16_t taken);
    void commit_fragment(const Fragment& fragment, std::span<const BlockLabel> labels);

    // What holds at the next instruction. Whoever changes it calls mark() before emitting more.
    Position& position() { return position_; }
    void mark(Stage stage = Stage::settled);

    // Appends the program's own instruction, and moves the position past it. Returns the copy.
    Address copy(const Instruction& instruction);
    // Must come between a copy and an instruction of ours.
    void end_copying() {
        if (position_.stage == Stage::copied) mark();
    }

    // Emits the GS prefix, so it belongs in the arguments of the instruction that uses it.
    Xbyak::Address slot(std::size_t offset, const Xbyak::AddressFrame& size);
    Xbyak::Address slot(std::size_t offset) { return slot(offset, ptr); }
    [[nodiscard]] bool can_reach(Address address) const;
    [[nodiscard]] Xbyak::Address near(Address address) const {
        return ptr[rip + pointer_to<const void>(address)];
    }

    // Each of the program's addresses in a fragment must come through one of these, so that another
    // process can move it. The field of the last has just been written, and ends `back` bytes ago.
    void load_address(const Xbyak::Reg64& into, Address address);
    void load_negated_address(const Xbyak::Reg64& into, Address address);
    void note_fixed_address() { modules_.note_reference(Reference::fixed, {}); }
    void note_near_address(std::size_t back = 0);

    // These act on the own_registers among `registers`.
    void take(unsigned registers);
    void take_only(unsigned registers);
    void give_back(unsigned registers, unsigned to_be_changed);
    void note_changed(unsigned registers) { changed_ |= registers; }
    void load_originals(unsigned registers);  // to be read; they stay ours

    void spill_scratch();
    void restore_scratch();
    void spill_base(Register name);
    void restore_base();
    void exit_to_runtime(ExitReason reason);

    // With the target in r11, returns the entry that guesses its landing. Uses rcx.
    Xbyak::Address landing_entry(BlockKind kind);

    // These end in a 32-bit displacement for aim() to fill, and return where it is.
    CodeOffset open_jump(std::optional<std::uint8_t> condition = std::nullopt);
    CodeOffset open_fixed_jump();  // never padded, and so never aimed again while it may run
    CodeOffset open_call();
    static constexpr int fixed_jump_size = 5;
    void aim(CodeOffset displacement, CodeOffset target);

    void jump_back(std::optional<std::uint8_t> condition, CodeOffset target);
    // Returns the displacement of a jump taken unless rcx is 0. Flags are neither read nor written.
    CodeOffset open_jump_unless_rcx_is_zero();

    CodeOffset stub_of(Block& block);

    bool r10_has_access_cursor = false;  // of a trace; a spill ends that

private:
    void load_reference(const Xbyak::Reg64& into, std::uint64_t value, Reference kind);
    void load_own(unsigned registers);
    void keep_displacement_whole(std::size_t opcode_size);
    CodeOffset open_branch(int opcode);

    CodeCache& cache_;
    Modules& modules_;
    CodeOffset fragment_start_{};
    Position position_;
    unsigned changed_ = 0;  // registers that are newer than their slots
    std::optional<MarkWriter> marks_;
};

inline Xbyak::Reg64 named(Register name) {
    return Xbyak::Reg64{static_cast<int>(name)};
}

inline Xbyak::Xmm vector_named(unsigned number, unsigned bits) {
    using Xbyak::Operand;
    const Operand::Kind kind =
        bits == 128 ? Operand::XMM : (bits == 256 ? Operand::YMM : Operand::ZMM);
    return Xbyak::Xmm{static_cast<int>(number), kind, static_cast<int>(bits)};
}

inline Xbyak::RegExp at(const Xbyak::Reg64& base, int offset) {
    return base + static_cast<std::size_t>(offset);
}

inline Xbyak::RegExp expression_of(const PlainOperand& operand) {
    Xbyak::RegExp place{static_cast<std::size_t>(operand.displacement)};
    if (operand.base != Register::none) place = place + named(operand.base);
    if (operand.index != Register::none) place = place + named(operand.index) * operand.scale;
    return place;
}

}  // namespace tallis::translator
