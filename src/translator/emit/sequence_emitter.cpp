#include "translator/emit/sequence_emitter.hpp"

#include "translator/emit/relocate.hpp"

namespace tallis::translator {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers' names

void SequenceEmitter::note_pointer(const PlainOperand& place) {
    out_.end_copying();
    out_.take(own_registers);
    out_.load_originals(bit_of(place.base) | bit_of(place.index));
    out_.lea(r11, ptr[expression_of(place)]);
    out_.spill_scratch();
    if (place.uses_fs) {
        constexpr std::array<std::uint8_t, 5> rdfsbase_rcx{0xf3, 0x48, 0x0f, 0xae,
                                                           0xc1};  // not in Xbyak
        out_.db(rdfsbase_rcx.data(), rdfsbase_rcx.size());
        out_.lea(r11, ptr[r11 + rcx]);
    }
    out_.mov(out_.slot(offsetof(Slots, sequence_pointer)), r11);
    out_.restore_scratch();
}

//     mov [rdi], rax    =>    (spill rcx)
//                             mov   r11, gs:[sequence_pointer]
//                             lea   rcx, [our descriptor]
//                             xchg  [r11], rcx
//                           start:
//                             jrcxz abort
//                             (restore rcx)
//                             mov   [rdi], rax
//                           end:
void SequenceEmitter::emit_access(const Instruction& instruction, const Sequence& sequence) {
    counters_.lend_to(instruction);
    // Not in r10, which may change before the access: an abort must find rcx wherever it comes.
    out_.take(own_registers);
    out_.spill_base(Register::rcx);
    Access& access = accesses_.append({out_.position(), sequence.signature});
    out_.mov(r11, out_.slot(offsetof(Slots, sequence_pointer)));
    out_.lea(rcx, ptr[rip]);
    access.descriptor_field = CodeOffset{static_cast<std::uint32_t>(out_.getSize() - 4)};
    out_.xchg(ptr[r11], rcx);
    access.start = out_.here();
    const CodeOffset armed = out_.open_jump_unless_rcx_is_zero();
    access.abort_jump = out_.open_fixed_jump();
    out_.aim(armed, out_.here());
    out_.restore_base();
    access.end = out_.here();
    relocate(instruction, out_, counters_);
    // A far operand takes more instructions, of which the access would not be the last.
    if (out_.position().stage != Stage::settled || !instruction.is_rip_relative())
        access.end = out_.here();
}

void SequenceEmitter::emit_exits() {
    constexpr std::size_t descriptor_alignment = 32;
    const auto put_address = [&](CodeOffset offset) {
        out_.dq(value_of(out_.cache().address(offset)));
    };
    for (const Access& access : accesses_) {
        out_.dd(access.signature);
        const CodeOffset abort = out_.here();
        out_.aim(access.abort_jump, abort);
        out_.position() = access.position;
        out_.mark(Stage::base_spilled);
        out_.exit_to_runtime(ExitReason::sequence_aborted);

        out_.nop(-out_.getSize() % descriptor_alignment);
        out_.aim(access.descriptor_field, out_.here());
        out_.dq(0);  // version and flags
        put_address(access.start);
        out_.dq(static_cast<std::uint32_t>(access.end) - static_cast<std::uint32_t>(access.start));
        put_address(abort);
    }
}

}  // namespace tallis::translator
