#include "translator/emit/assembler.hpp"

#include <cstring>

namespace tallis::translator {
namespace {

// Xbyak spells conditions in its method names, and takes only its own labels for jrcxz.
constexpr std::uint8_t short_jcc = 0x70;
constexpr std::uint8_t short_jmp = 0xeb;
constexpr std::uint8_t two_byte_opcode = 0x0f;
constexpr std::uint8_t near_jcc = 0x80;
constexpr std::uint8_t near_jmp = 0xe9;
constexpr std::uint8_t near_call = 0xe8;
constexpr std::uint8_t jrcxz_opcode = 0xe3;

constexpr std::size_t cache_line = 64;

std::size_t slot_of(Register name) {
    return name == Register::r10 ? offsetof(Slots, saved_r10) : offsetof(Slots, saved_r11);
}

}  // namespace

Assembler::Assembler(CodeCache& cache, Modules& modules)
    : CodeGenerator{cache.range().size(), pointer_to(cache.range().begin)},
      cache_{cache},
      modules_{modules} {}

void Assembler::begin_fragment(Address pc, std::uint16_t taken) {
    fragment_start_ = cache_.free_code();
    setSize(static_cast<std::size_t>(fragment_start_));
    position_ = {.pc = pc, .pending = Tally{plan()}};
    marks_.emplace(cache_.free_marks(), position_);
    position_.taken = taken;
    changed_ = ~unsigned{position_.taken};
}

void Assembler::commit_fragment(const Fragment& fragment, std::span<const BlockLabel> labels) {
    Fragment placed = fragment;
    placed.code = fragment_start_;
    for (const BlockLabel& label : labels) modules_.note_link(*label.block);
    cache_.commit(placed, here(), marks_->end(), labels);
}

void Assembler::mark(Stage stage) {
    position_.stage = stage;
    marks_->write(static_cast<std::uint32_t>(getSize() - static_cast<std::size_t>(fragment_start_)),
                  position_);
}

Address Assembler::copy(const Instruction& instruction) {
    if (position_.stage == Stage::settled) mark(Stage::copied);
    const Address copied = cache_.address(here());
    std::memcpy(pointer_to(copied), instruction.bytes.data(), instruction.bytes.size());
    setSize(getSize() + instruction.length);
    position_.pc = instruction.next();
    position_.pending += instruction.weights;
    return copied;
}

Xbyak::Address Assembler::slot(std::size_t offset, const Xbyak::AddressFrame& size) {
    putSeg(gs);
    return size[Xbyak::RegExp{offset}];
}

bool Assembler::can_reach(Address address) const {
    return fits_32_bits(address - cache_.range().begin) &&
           fits_32_bits(address - cache_.range().end);
}

void Assembler::load_reference(const Xbyak::Reg64& into, std::uint64_t value, Reference kind) {
    const std::size_t before = getSize();
    mov(into, value);
    if (getSize() - before <= sizeof value) return note_fixed_address();
    modules_.note_reference(kind, CodeOffset{static_cast<std::uint32_t>(getSize() - sizeof value)});
}

void Assembler::load_address(const Xbyak::Reg64& into, Address address) {
    load_reference(into, value_of(address), Reference::absolute);
}

void Assembler::load_negated_address(const Xbyak::Reg64& into, Address address) {
    load_reference(into, -value_of(address), Reference::negated);
}

void Assembler::note_near_address(std::size_t back) {
    modules_.note_reference(Reference::relative,
                            CodeOffset{static_cast<std::uint32_t>(getSize() - back - 4)});
}

void Assembler::take(unsigned registers) {
    registers &= own_registers & ~unsigned{position_.taken};
    if (registers == 0) return;
    end_copying();
    for (const Register name : {Register::r10, Register::r11})
        if ((registers & changed_ & bit_of(name)) != 0) mov(slot(slot_of(name)), named(name));
    changed_ &= ~registers;
    position_.taken = static_cast<std::uint16_t>(position_.taken | registers);
    mark(position_.stage);
    load_own(registers);
}

void Assembler::load_own(unsigned registers) {
    if ((registers & position_.taken & bit_of(Register::r10)) != 0 && plan().keeps_runs_in_r10())
        mov(r10, slot(offsetof(Slots, runs)));
}

void Assembler::load_originals(unsigned registers) {
    for (const Register name : {Register::r10, Register::r11}) {
        if ((registers & position_.taken & bit_of(name)) == 0) continue;
        end_copying();
        mov(named(name), slot(slot_of(name)));
    }
}

void Assembler::give_back(unsigned registers, unsigned to_be_changed) {
    note_changed(to_be_changed);
    if ((registers & position_.taken) == 0) return;
    load_originals(registers);
    position_.taken = static_cast<std::uint16_t>(position_.taken & ~registers);
    mark();
}

void Assembler::take_only(unsigned registers) {
    take(registers);
    give_back(own_registers & ~registers, 0);
}

void Assembler::spill_scratch() {
    end_copying();
    take(own_registers);
    mov(r10, rcx);
    r10_has_access_cursor = false;
    mark(Stage::scratch_spilled);
}

void Assembler::restore_scratch() {
    mov(rcx, r10);
    mark();
    load_own(own_registers);
}

void Assembler::spill_base(Register name) {
    end_copying();
    mov(slot(offsetof(Slots, saved_base)), named(name));
    position_.base = name;
    mark(Stage::base_spilled);
}

void Assembler::restore_base() {
    mov(named(position_.base), slot(offsetof(Slots, saved_base)));
    mark();
}

void Assembler::exit_to_runtime(ExitReason reason) {
    const Exit exit{reason, here()};
    mov(slot(offsetof(Slots, exit), dword), static_cast<std::int32_t>(exit.word()));
    jmp(slot(offsetof(Slots, leave)));
}

Xbyak::Address Assembler::landing_entry(BlockKind kind) {
    const std::uint64_t base = cache_.landings(kind).index_base();
    if (fits_32_bits(8 * base)) {
        movzx(ecx, r11w);
        return qword[rcx * 8 + 8 * base];
    }
    mov(rcx, base);
    mov(cx, r11w);
    return qword[rcx * 8];
}

void Assembler::keep_displacement_whole(std::size_t opcode_size) {
    const std::size_t within_line = (getSize() + opcode_size) % cache_line;
    if (within_line + 4 > cache_line) nop(cache_line - within_line);
}

CodeOffset Assembler::open_jump(std::optional<std::uint8_t> condition) {
    keep_displacement_whole(condition ? 2 : 1);
    if (condition) db(two_byte_opcode);
    return open_branch(condition ? near_jcc + *condition : near_jmp);
}

CodeOffset Assembler::open_fixed_jump() {
    return open_branch(near_jmp);
}

CodeOffset Assembler::open_call() {
    keep_displacement_whole(1);
    return open_branch(near_call);
}

CodeOffset Assembler::open_branch(int opcode) {
    db(opcode);
    const CodeOffset displacement = here();
    dd(0);
    return displacement;
}

void Assembler::aim(CodeOffset displacement, CodeOffset target) {
    const auto field = static_cast<std::size_t>(displacement);
    rewrite(field, static_cast<std::size_t>(target) - (field + 4), 4);
}

void Assembler::jump_back(std::optional<std::uint8_t> condition, CodeOffset target) {
    const std::size_t distance = getSize() + 2 - static_cast<std::size_t>(target);
    if (distance > 128) {
        aim(open_jump(condition), target);
        return;
    }
    db(condition ? short_jcc + *condition : short_jmp);
    db(-static_cast<int>(distance));
}

CodeOffset Assembler::open_jump_unless_rcx_is_zero() {
    db(jrcxz_opcode);
    db(fixed_jump_size);
    return open_fixed_jump();
}

CodeOffset Assembler::stub_of(Block& block) {
    if (block.stub() != CodeOffset{}) return block.stub();
    const std::size_t resume_at = getSize();
    setSize(static_cast<std::size_t>(cache_.add_stub(block)));
    exit_to_runtime(block.kind == BlockKind::call_entry ? ExitReason::unlinked_call
                                                        : ExitReason::unlinked);
    setSize(resume_at);
    return block.stub();
}

}  // namespace tallis::translator
