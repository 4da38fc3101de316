#include "translator/emit/trace_emitter.hpp"

#include <utility>

#include "models/trace.hpp"
#include "translator/trace/tracer.hpp"

namespace tallis::translator {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers' names
using models::Ending;
using models::Stretch;

namespace {

Ending ending_of(const Instruction& instruction) {
    switch (instruction.flow) {
        case Flow::conditional:
        case Flow::counted_loop: return Ending::conditional;
        case Flow::jump: return Ending::jump;
        case Flow::call: return Ending::call;
        case Flow::indirect_jump: return Ending::indirect_jump;
        case Flow::indirect_call: return Ending::indirect_call;
        case Flow::near_return: return Ending::near_return;
        default: return Ending::none;
    }
}

// With at most this many words.
bool fits_in_step(const Instruction* first, const Instruction* last, unsigned words) {
    return last - first < Stretch::most_instructions &&
           last->next() - first->address <= Stretch::most_bytes && words <= Stretch::most_words;
}

unsigned most_words_of(std::span<const Instruction> instructions) {
    unsigned words = 0;
    for (const Instruction& instruction : instructions) words += instruction.access_words;
    return words;
}

// Up to the next branch or label, as far as one step can hold.
std::span<const Instruction> block_from(const Instruction& first, const Run& run, Address limit,
                                        const Plan& plan) {
    const Instruction* const run_end = &run.instructions().back() + 1;
    const Instruction* end = &first + 1;
    unsigned words = first.access_words;
    while (end != run_end && end->address < limit && ending_of(end[-1]) == Ending::none &&
           !run.is_label(*end) && !needs_runtime(*end, plan) && end->is_counted &&
           fits_in_step(&first, end, words += end->access_words)) {
        ++end;
    }
    return {&first, end};
}

// A path with no check on it runs forwards within one small window of the code, so it is short.
bool needs_check(std::span<const Instruction> block) {
    const Instruction& last = block.back();
    const auto stays = [&](Address next) {
        return next > last.address && align_down(next, Tracer::window) ==
                                          align_down(block.front().address, Tracer::window);
    };
    switch (ending_of(last)) {
        case Ending::none: return !stays(last.next());
        case Ending::conditional: return !stays(last.next()) || !stays(last.target);
        case Ending::jump:
        case Ending::call: return !stays(last.target);
        default: return true;
    }
}

}  // namespace

void TraceEmitter::before(const Instruction& instruction, const Run& run, Address limit,
                          bool is_alone) {
    if (!instruction.is_counted) return;
    if (block_end_ == nullptr || &instruction >= block_end_)
        open_block(instruction, run, limit, is_alone);
    if (const std::span words = schedule_.take_words_at(instruction); !words.empty()) {
        // A gather's indexes must be in their register.
        if (words.back().index_bits != 0) counters_.lend_to(instruction);
        write_accesses(words);
        if (instruction.flow != Flow::repeated) commit_accesses();
    }
    if ((instruction.registers_used & bit_of(Register::r10)) != 0)
        out_.r10_has_access_cursor = false;
}

void TraceEmitter::open_block(const Instruction& first, const Run& run, Address limit,
                              bool is_alone) {
    const Plan& plan = out_.plan();
    const std::span block = block_from(first, run, limit, plan);
    const bool falls_in =
        &first == block_end_ && block_end_[-1].flow == Flow::conditional && !run.is_label(first);
    const bool goes_on =
        falls_in && profiler_ == nullptr &&
        fits_in_step(step_begin_, &block.back(), most_words_of({step_begin_, &block.back() + 1}));
    if (!goes_on) step_begin_ = &first;
    if (plan.models().accesses()) schedule_.add_block(block, falls_in);
    block_end_ = &block.back() + 1;
    out_.r10_has_access_cursor = false;
    out_.end_copying();
    out_.take(own_registers);

    Position& position = out_.position();
    const bool checks = plan.writes_path() && !is_alone && needs_check(block);
    if (plan.writes_path()) write_step(goes_on);
    if (checks && !goes_on) guards_.require_room();
    if (profiler_ != nullptr) {
        position.block = profiler_->add_block(block, run.area());
        count_run(position.block);
    }
    if (plan.writes_path() && !goes_on)
        position.pending[plan.lane_of(Event::path_bytes)] += Tracer::step_bytes;
    position.pending[plan.lane_of(Event::unfinished)] += static_cast<int>(block.size());
    out_.mark();
    if (checks && goes_on) guards_.require_room();
}

// An `inc` would change the flags.
void TraceEmitter::count_run(std::uint32_t block) {
    if (!out_.plan().keeps_runs_in_r10()) out_.mov(r10, out_.slot(offsetof(Slots, runs)));
    const Xbyak::Address runs = ptr[r10 + block * sizeof(std::uint64_t)];
    out_.mov(r11, runs);
    out_.lea(r11, ptr[r11 + 1]);
    out_.mov(runs, r11);
}

// A rep may fault or be interrupted with any number of rounds to go, so it counts only once done.
void TraceEmitter::after(const Instruction& instruction) {
    if (instruction.flow == Flow::repeated) commit_accesses();
}

void TraceEmitter::commit_accesses() {
    if (uncommitted_words_ == 0) return;
    Position& position = out_.position();
    position.pending[out_.plan().lane_of(Event::access_bytes)] += 8 * uncommitted_words_;
    out_.cache().stretches().end()[-1].add_words(
        static_cast<std::size_t>(std::exchange(uncommitted_words_, 0)));
    out_.mark(position.stage == Stage::copied ? Stage::settled : position.stage);
}

//     vmovq r11, (path cursor)
//     mov   dword [r11 + pending], index
//
// Past a branch that is not taken, the step goes on: a longer stretch takes the place of its last.
// A profile needs each block apart.
void TraceEmitter::write_step(bool goes_on) {
    const Instruction& last = block_end_[-1];
    Pool<Stretch>& stretches = out_.cache().stretches();
    const std::uint32_t index = stretches.size();
    Stretch stretch(value_of(step_begin_->address), last.next() - step_begin_->address,
                    ending_of(last), last.length);
    if (goes_on) stretch.add_words(stretches[index - 1].words());
    stretches.append(stretch);
    const unsigned lane = out_.plan().lane_of(Event::path_bytes);
    counters_.read_lane(lane, r11);
    out_.mov(dword[at(r11, out_.position().pending[lane] - (goes_on ? Tracer::step_bytes : 0))],
             index);
}

void TraceEmitter::write_accesses(std::span<const AccessSchedule::Word> words) {
    const unsigned lane = out_.plan().lane_of(Event::access_bytes);
    const auto next_word = [&] { return out_.position().pending[lane] + 8 * uncommitted_words_; };
    out_.end_copying();
    out_.take(own_registers);
    for (const AccessSchedule::Word& each : words) {
        write_access(each.access, next_word());
        ++uncommitted_words_;
    }
    if (words.back().index_bits == 0) return;
    out_.vmovups(ptr[at(r10, next_word())],
                 vector_named(words.back().index_register, words.back().index_bits));
    uncommitted_words_ += int{models::access::index_words};
}

// Returns the register that holds it.
Xbyak::Reg64 TraceEmitter::find_address(const Access& access) {
    const PlainOperand& place = access.place;
    const unsigned ours = access.registers() & own_registers;
    if (place.base != Register::none && place.index == Register::none && place.displacement == 0 &&
        ours == 0 && !place.uses_fs && !access.is_32_bit) {
        return named(place.base);
    }
    out_.load_originals(ours);
    if (access.is_constant()) {
        out_.mov(r11, access.constant);
    } else {
        out_.lea(r11.changeBit(access.is_32_bit ? 32 : 64), ptr[expression_of(place)]);
    }
    if (place.uses_fs) {
        out_.mov(r10, out_.slot(offsetof(Slots, context.fs)));
        out_.lea(r11, ptr[r11 + r10]);
    }
    if (place.uses_fs || (ours & bit_of(Register::r10)) != 0) out_.r10_has_access_cursor = false;
    return r11;
}

//     add eax, [rbx + 8]    =>    lea r11, [rbx + 8]
//                                 mov [r10 + pending], r11
//                                 mov byte [r10 + pending + 6], (size and kind)
void TraceEmitter::write_access(const Access& access, int offset) {
    const std::uint64_t tag =
        models::access::word(0, access.size, access.is_store, access.instruction);
    const bool is_known = access.is_constant() && !access.place.uses_fs;
    if (is_known) out_.mov(r11, (access.constant & models::access::address_mask) | tag);
    const Xbyak::Reg64 address = is_known ? r11 : find_address(access);
    if (!std::exchange(out_.r10_has_access_cursor, true))
        counters_.read_lane(out_.plan().lane_of(Event::access_bytes), r10);
    out_.mov(ptr[at(r10, offset)], address);
    if (is_known) return;
    // Only a profile asks which instruction it was.
    const std::uint64_t top = tag >> models::access::tag_shift;
    if (out_.plan().profile() == ProfileKind::none) {
        out_.mov(byte[at(r10, offset + 6)], static_cast<std::uint8_t>(top));
    } else {
        out_.mov(word[at(r10, offset + 6)], top);
    }
}

void TraceEmitter::require_empty() {
    const unsigned lane = out_.plan().lane_of(Event::path_bytes);
    out_.spill_scratch();
    counters_.read_lane(lane, rcx);
    out_.mov(r11, out_.slot(offsetof(Slots, negated_path_start)));
    out_.lea(rcx, ptr[at(rcx, out_.position().pending[lane]) + r11]);
    guards_.require_zero(ExitReason::trace_full);
    out_.restore_scratch();
}

}  // namespace tallis::translator
