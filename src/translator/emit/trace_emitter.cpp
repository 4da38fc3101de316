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

std::span<const Instruction> step_from(const Instruction& first, const Run& run, const Plan& plan) {
    const Instruction* const run_end = &run.instructions().back() + 1;
    const Instruction* end = &first + 1;
    for (unsigned words = first.access_words;
         end != run_end && ending_of(end[-1]) == Ending::none && !run.is_label(*end) &&
         !needs_runtime(*end, plan) && end->is_counted &&
         end - &first < Stretch::most_instructions &&
         end->next() - first.address <= Stretch::most_bytes &&
         (words += end->access_words) <= Tracer::most_words_in_step;) {
        ++end;
    }
    return {&first, end};
}

// A path with no check on it runs forwards within one small window of the code, so it is short.
bool needs_check(std::span<const Instruction> step) {
    const Instruction& last = step.back();
    const auto stays = [&](Address next) {
        return next > last.address &&
               align_down(next, Tracer::window) == align_down(step.front().address, Tracer::window);
    };
    switch (ending_of(last)) {
        case Ending::none: return !stays(last.next());
        case Ending::conditional: return !stays(last.next()) || !stays(last.target);
        case Ending::jump:
        case Ending::call: return !stays(last.target);
        default: return true;
    }
}

Xbyak::RegExp at_cursor(int offset) {
    return rcx + static_cast<std::size_t>(offset);
}

}  // namespace

std::span<const Instruction> TraceEmitter::before(const Instruction& instruction, const Run& run,
                                                  bool is_alone) {
    if (!instruction.is_counted) return {};
    const bool opens = step_end_ == nullptr || &instruction == step_end_;
    std::span<const Instruction> step;
    if (opens) {
        step = step_from(instruction, run, out_.plan());
        step_begin_ = written_until_ = step.data();
        step_end_ = step.data() + step.size();
    }
    AccessBatch batch;
    if (&instruction >= written_until_ && (opens || instruction.access_words != 0))
        written_until_ = batch.gather({&instruction, step_end_}, step_begin_);
    if (!batch.accesses().empty()) {
        // A gather's indexes must be in their register.
        if (batch.index_bits() != 0) counters_.lend_to(instruction);
        out_.spill_scratch();
        if (opens) open_step(step, is_alone);
        write_accesses(batch);
        if (instruction.flow != Flow::repeated) commit_accesses();
        out_.restore_scratch();
    } else if (opens) {
        out_.spill_base(Register::rcx);
        open_step(step, is_alone);
        out_.restore_base();
    }
    return step;
}

// A rep may fault or be interrupted with any number of rounds to go, so it counts only once done.
void TraceEmitter::after(const Instruction& instruction) {
    if (instruction.flow == Flow::repeated) commit_accesses();
}

void TraceEmitter::commit_accesses() {
    if (uncommitted_words_ == 0) return;
    Position& position = out_.position();
    position.pending[out_.plan().lane_of(Event::access_bytes)] += 8 * uncommitted_words_;
    Stretch& stretch = out_.cache().stretches().end()[-1];
    stretch.words = static_cast<std::uint8_t>(stretch.words + std::exchange(uncommitted_words_, 0));
    out_.mark(position.stage == Stage::copied ? Stage::settled : position.stage);
}

//     vmovq rcx, (path cursor)
//     mov   dword [rcx + pending], index
//     movsx ecx, ch                 the buffer ends where bit 15 is set
//     movzx ecx, ch
//     jrcxz room
//     jmp   full
void TraceEmitter::open_step(std::span<const Instruction> step, bool is_alone) {
    const Plan& plan = out_.plan();
    const Stretch stretch{
        .start = value_of(step.front().address),
        .size = static_cast<std::uint8_t>(step.back().next() - step.front().address),
        .last_size = step.back().length,
        .instructions = static_cast<std::uint8_t>(step.size()),
        .ending = ending_of(step.back())};
    Pool<Stretch>& stretches = out_.cache().stretches();
    const std::uint32_t index = stretches.size();
    stretches.append(stretch);

    Tally& pending = out_.position().pending;
    const unsigned lane = plan.lane_of(Event::path_bytes);
    counters_.read_lane(lane, rcx);
    out_.mov(dword[at_cursor(pending[lane])], index);
    if (plan.profile() == ProfileDepth::calls) out_.mov(dword[at_cursor(pending[lane] + 4)], esp);
    if (!is_alone && needs_check(step)) {
        out_.movsx(ecx, ch);
        out_.movzx(ecx, ch);
        guards_.require_zero(ExitReason::trace_full);
    }
    pending[lane] += plan.step_bytes();
    pending[plan.lane_of(Event::unfinished)] += stretch.instructions;
    out_.mark(out_.position().stage);
}

void TraceEmitter::write_accesses(const AccessBatch& batch) {
    const unsigned lane = out_.plan().lane_of(Event::access_bytes);
    const auto next_word = [&] { return out_.position().pending[lane] + 8 * uncommitted_words_; };
    counters_.read_lane(lane, rcx);
    r11_is_changed_ = false;
    for (const Access& access : batch.accesses()) {
        write_access(access, next_word());
        ++uncommitted_words_;
    }
    if (batch.index_bits() == 0) return;
    out_.vmovups(ptr[at_cursor(next_word())],
                 vector_named(batch.index_register(), batch.index_bits()));
    uncommitted_words_ += int{models::access::index_words};
}

//     add eax, [rbx + 8]    =>    lea r11, [rbx + 8]
//                                 mov [rcx + pending], r11
//                                 mov word [rcx + pending + 6], (size and kind)
void TraceEmitter::write_access(const Access& access, int offset) {
    const PlainOperand& place = access.place;
    const std::uint64_t tag =
        models::access::word(0, access.size, access.is_store, access.instruction);
    if (access.is_constant() && !place.uses_fs) {
        out_.mov(r11, (access.constant & models::access::address_mask) | tag);
        out_.mov(ptr[at_cursor(offset)], r11);
        r11_is_changed_ = true;
        return;
    }

    const bool needs_rcx = (access.registers() & bit_of(Register::rcx)) != 0;
    if (needs_rcx) out_.mov(rcx, out_.slot(offsetof(Slots, saved_rcx)));
    if ((access.registers() & bit_of(Register::r11)) != 0 && std::exchange(r11_is_changed_, false))
        out_.mov(r11, out_.slot(offsetof(Slots, saved_r11)));
    const bool is_in_register = place.index == Register::none && place.displacement == 0 &&
                                !needs_rcx && !place.uses_fs && !access.is_32_bit;
    if (access.is_constant()) {
        out_.mov(r11, access.constant);
    } else if (!is_in_register) {
        out_.lea(r11.changeBit(access.is_32_bit ? 32 : 64), ptr[expression_of(place)]);
    }
    if (place.uses_fs) {
        out_.mov(rcx, out_.slot(offsetof(Slots, context.fs)));
        out_.lea(r11, ptr[r11 + rcx]);
    }
    r11_is_changed_ = r11_is_changed_ || !is_in_register;
    if (needs_rcx || place.uses_fs)
        counters_.read_lane(out_.plan().lane_of(Event::access_bytes), rcx);
    out_.mov(ptr[at_cursor(offset)], is_in_register ? named(place.base) : r11);
    out_.mov(word[at_cursor(offset + 6)], tag >> models::access::size_shift);
}

void TraceEmitter::require_empty() {
    const unsigned lane = out_.plan().lane_of(Event::path_bytes);
    out_.spill_scratch();
    counters_.read_lane(lane, rcx);
    out_.mov(r11, out_.slot(offsetof(Slots, negated_path_start)));
    out_.lea(rcx, ptr[at_cursor(out_.position().pending[lane]) + r11]);
    guards_.require_zero(ExitReason::trace_full);
    out_.restore_scratch();
}

}  // namespace tallis::translator
