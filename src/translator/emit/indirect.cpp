#include "translator/emit/indirect.hpp"

namespace tallis::translator {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers' names

namespace {

constexpr std::uint8_t if_equal = 4;
constexpr std::uint8_t if_not_equal = 5;

}  // namespace

void IndirectEmitter::load_target(const Instruction& instruction) {
    const PlainOperand& operand = instruction.operand;
    if (!operand.in_memory) {
        if (operand.base != Register::r11) out_.mov(r11, named(operand.base));
        return;
    }
    const bool is_near = instruction.is_rip_relative() && out_.can_reach(instruction.target);
    Xbyak::RegExp place = expression_of(operand);
    if (instruction.is_rip_relative() && !is_near) {
        out_.load_address(r11, instruction.target);
        place = r11;
    }
    if (operand.uses_fs) out_.putSeg(out_.fs);
    out_.mov(r11, is_near ? out_.near(instruction.target) : ptr[place]);
    if (is_near) out_.note_near_address();
}

void IndirectEmitter::pop_target(std::uint16_t extra_bytes) {
    if (extra_bytes == 0) {
        out_.pop(r11);
        return;
    }
    out_.mov(r11, ptr[rsp]);
    out_.lea(rsp, ptr[rsp + 8 + extra_bytes]);
}

//     jmp rax    =>    mov r11, rax
//                      mov r10, rcx
//                      movzx ecx, r11w
//                      jmp [table + rcx * 8]
void IndirectEmitter::jump_to_landing() {
    out_.jmp(out_.landing_entry(BlockKind::jump_landing));
}

//     ret        =>    mov  r10, rcx
//                      pop  r11
//                      movzx ecx, r11w
//                      push [table + rcx * 8]
//                      ret                   pairs with the translated call, so it is predicted
void IndirectEmitter::return_to_landing() {
    out_.push(out_.landing_entry(BlockKind::return_landing));
    out_.mark(Stage::landing_pushed);
    out_.ret();
}

void IndirectEmitter::mend_return_slot() {
    out_.mark(Stage::landing_popped);
    out_.mov(ptr[rsp - 8], r11);
}

//     mov   [rsp - 8], r11        after a return
//     lea   rcx, [r11 - pc]
//     jrcxz meant
//     jmp   search
//   meant:
//     mov   rcx, r10
void IndirectEmitter::landing(Address pc, BlockKind kind) {
    Position& position = out_.position();
    position.pc = pc;
    position.pending.clear();
    if (kind == BlockKind::return_landing) mend_return_slot();
    out_.mark(Stage::transferring);
    const std::uint64_t negated = -value_of(pc);
    if (fits_32_bits(negated)) {
        out_.lea(rcx, ptr[r11 + negated]);
        out_.note_fixed_address();
    } else {
        out_.load_negated_address(rcx, pc);
        out_.lea(rcx, ptr[rcx + r11]);
    }
    out_.aim(out_.open_jump_unless_rcx_is_zero(),
             kind == BlockKind::return_landing ? return_search_ : jump_search_);
    out_.restore_scratch();
}

// After a wrong guess: finds the landing in the block table, and makes it the next guess.
CodeOffset IndirectEmitter::emit_search(BlockKind kind) {
    CodeCache& cache = out_.cache();
    const auto constant = [&](const void* pointer) {
        const auto word = static_cast<std::int64_t>(value_of(address_of(pointer)));
        return out_.near(cache.constant({&word, 1}));
    };
    const CodeOffset start = out_.here();
    out_.mark(Stage::transferring);
    out_.mov(out_.slot(offsetof(Slots, saved_rax)), rax);
    out_.mark(Stage::searching);
    out_.lahf();
    out_.seto(al);
    out_.mov(out_.slot(offsetof(Slots, saved_flags)), rax);
    out_.mark(Stage::searching_flags);
    out_.xor_(ecx, ecx);
    out_.mov(rax, r11);
    out_.shr(rax, BlockTable::neighbourhood_bits);
    out_.crc32(rcx, rax);
    out_.mov(rax, r11);
    out_.shr(rax, 2);
    out_.add(ecx, eax);

    const CodeOffset probe = out_.here();
    out_.mov(rax, constant(cache.blocks().mask_address()));
    out_.mov(eax, ptr[rax]);
    out_.and_(ecx, eax);
    out_.add(eax, ecx);
    out_.inc(ecx);
    out_.shl(eax, 2);
    out_.add(rax, constant(cache.blocks().slots()));
    out_.mov(eax, ptr[rax]);
    out_.and_(eax, (1U << BlockTable::index_bits) - 1);
    out_.imul(eax, eax, sizeof(Block));
    out_.test(eax, eax);
    const CodeOffset not_found = out_.open_jump(if_equal);
    out_.add(rax, constant(&cache.blocks()[0]));
    out_.cmp(ptr[rax + offsetof(Block, pc)], r11);
    out_.jump_back(if_not_equal, probe);
    out_.cmp(byte[rax + offsetof(Block, kind)], static_cast<std::uint32_t>(kind));
    out_.jump_back(if_not_equal, probe);
    out_.mov(eax, ptr[rax + offsetof(Block, place)]);
    out_.test(eax, eax);
    const CodeOffset not_translated = out_.open_jump(if_equal);

    out_.add(rax, constant(pointer_to(cache.range().begin)));
    out_.mov(out_.landing_entry(kind), rax);
    out_.mov(rcx, rax);
    out_.mov(rax, out_.slot(offsetof(Slots, saved_flags)));
    out_.add(al, 0x7f);  // overflows if seto left a 1
    out_.sahf();
    out_.mov(rax, out_.slot(offsetof(Slots, saved_rax)));
    out_.jmp(rcx);

    out_.aim(not_found, out_.here());
    out_.aim(not_translated, out_.here());
    out_.exit_to_runtime(kind == BlockKind::return_landing ? ExitReason::missed_return
                                                           : ExitReason::missed_jump);
    return start;
}

void IndirectEmitter::emit_routines() {
    CodeCache& cache = out_.cache();
    out_.begin_fragment({}, own_registers);
    jump_search_ = emit_search(BlockKind::jump_landing);
    cache.landings(BlockKind::jump_landing).reset(cache.address(jump_search_));
    cache.landings(BlockKind::return_landing).reset(cache.address(out_.here()));
    mend_return_slot();
    return_search_ = emit_search(BlockKind::return_landing);

    resume_ = out_.here();
    Position& position = out_.position();
    position.lent = position.lent_whole = all_lent;
    position.taken = 0;
    out_.mark(Stage::resuming);
    counters_.load_all();
    out_.mov(out_.slot(offsetof(Slots, saved_r10)), r10);
    out_.mov(out_.slot(offsetof(Slots, saved_r11)), r11);
    position.taken = own_registers;
    out_.mark(Stage::resuming);
    out_.mov(r10, rcx);
    pop_target(0);
    position.lent = position.lent_whole = 0;
    out_.mark(Stage::transferring);
    // Unless rcx is zero the gate was called natively, so there is no call for a return to pair
    // with.
    const CodeOffset unpaired = out_.open_jump_unless_rcx_is_zero();
    return_to_landing();
    out_.aim(unpaired, out_.here());
    out_.mark(Stage::transferring);
    out_.jmp(out_.landing_entry(BlockKind::return_landing));
    out_.commit_fragment({}, {});
}

}  // namespace tallis::translator
