#include "translator/emit/run.hpp"

#include <algorithm>

namespace tallis::translator {
namespace {

// Past this, a run ends at the next label.
constexpr std::size_t usual_length = 96;

// Copying a little of what is already translated saves the jump to it.
constexpr std::size_t longest_repeat = 12;

bool falls_through(const Instruction& instruction, const Plan& plan) {
    switch (instruction.flow) {
        case Flow::jump:
        case Flow::indirect_jump:
        case Flow::near_return:
        case Flow::trap: return false;
        default: return !needs_runtime(instruction, plan);
    }
}

// Code that has never run is in no cache, and neither are its blocks' slots.
void prefetch_beyond(const Instruction& branch, const BlockTable& blocks) {
    if (branch.flow == Flow::plain) return;
    __builtin_prefetch(pointer_to(branch.target));
    __builtin_prefetch(pointer_to(branch.address + 192));
    blocks.prefetch(branch.target);
    blocks.prefetch(branch.next());
}

}  // namespace

bool needs_runtime(const Instruction& instruction, const Plan& plan) {
    switch (instruction.flow) {
        case Flow::system_call:
        case Flow::breakpoint:
        case Flow::save_state:
        case Flow::identify:
        case Flow::in_place:
        case Flow::unknown: return true;
        // No path shows whether a branch to the next instruction was taken.
        case Flow::conditional:
        case Flow::counted_loop:
            return instruction.target == instruction.next() && plan.writes_path() &&
                   plan.profile() != ProfileKind::none;
        case Flow::repeated:
            return !(plan.events() & EventMask{Event::load_bytes, Event::store_bytes}).empty();
        default: return false;
    }
}

// A call is a label so that it is translated only once: its return address can have one landing.
void Run::note_labels(const Instruction& instruction) {
    if (instruction.is_call()) labels_.set(offset_of(instruction.address));
    if (instruction.is_conditional() || instruction.flow == Flow::jump) {
        const std::size_t target = offset_of(instruction.target);
        if (target >= most_bytes) return;
        labels_.set(target);
        if (instruction.target > instruction.address) return;
        loop_heads_.set(target);
        labels_.set(offset_of(instruction.next()));  // where the loop's extra round leaves
    }
}

bool Run::holds(Address address) const {
    return offset_of(address) < most_bytes && labels_[offset_of(address)] &&
           std::ranges::binary_search(instructions(), address, {}, &Instruction::address);
}

unsigned Run::registers_in_loop(Address head) const {
    if (offset_of(head) >= most_bytes || !loop_heads_[offset_of(head)]) return 0;
    unsigned so_far = 0;
    unsigned in_loop = 0;
    for (const Instruction& instruction : instructions()) {
        if (instruction.address < head) continue;
        if (instruction.may_change_frame()) break;
        so_far |= instruction.registers_used;
        if (instruction.flow != Flow::plain && instruction.target == head) in_loop = so_far;
    }
    return in_loop;
}

void Run::scan_one(Address start, ProgramCode& code, const Plan& plan) {
    area_ = code.read_anywhere(start, plan.decode_needs(), instructions_.front());
    size_ = 1;
    labels_.reset();
    loop_heads_.reset();
}

void Run::scan(Address start, ProgramCode& code, CodeCache& cache) {
    const Plan& plan = cache.plan();
    for (const std::uint64_t ahead : {64U, 128U}) __builtin_prefetch(pointer_to(start + ahead));
    scan_one(start, code, plan);
    labels_.set(0);
    DecodeNeeds needs = plan.decode_needs();
    needs.stores = area_.changeable;

    std::size_t repeat_start = longest;
    for (;; ++size_) {
        const Instruction& last = instructions_[size_ - 1];
        note_labels(last);
        prefetch_beyond(last, cache.blocks());
        if (repeat_start == longest && is_label(last)) {
            const Block* block = cache.blocks().find(last.address, BlockKind::direct);
            if (block != nullptr && block->code() != CodeOffset{}) repeat_start = size_ - 1;
        }
        if (repeat_start != longest) {
            if (last.is_call() || size_ - repeat_start > longest_repeat) {
                size_ = repeat_start;
                return;
            }
            if (last.is_conditional()) return;
        }
        if (!falls_through(last, plan) || size_ == longest) return;
        // What arms a restartable sequence is recognised only within one run.
        if (size_ == longest - 1 && last.loads_address_into == Register::none) return;
        if (size_ >= usual_length && (last.is_conditional() || labels_[offset_of(last.next())]))
            return;
        code.read(last.next(), area_, needs, instructions_[size_]);
        if (instructions_[size_].flow == Flow::unknown) return;
    }
}

}  // namespace tallis::translator
