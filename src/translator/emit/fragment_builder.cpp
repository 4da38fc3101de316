// The walk over a run. branches.cpp has the rules for control flow.
#include "translator/emit/fragment_builder.hpp"

#include <algorithm>

#include "translator/emit/relocate.hpp"

namespace tallis::translator {

FragmentBuilder::FragmentBuilder(CodeCache& cache, ProgramCode& code, Modules& modules,
                                 Profiler* profiler)
    : cache_{cache}, code_{code}, modules_{modules}, profiler_{profiler}, out_{cache, modules} {}

CodeOffset FragmentBuilder::begin_generation() {
    indirect_.emit_routines();
    return indirect_.resume_routine();
}

void FragmentBuilder::retire(Fragment& fragment) {
    cache_.retire(fragment, [&](Block& block) { return out_.stub_of(block); });
}

void FragmentBuilder::translate(Address pc, BlockKind kind) {
    stepping_ = kind == BlockKind::step;
    Block& block = cache_.blocks().find_or_add(pc, kind, Tally{cache_.plan()});
    out_.begin_fragment(pc, stepping_ ? 0 : block.taken());
    guards_.begin_fragment();
    sequences_.begin_fragment();
    tracer_.begin_fragment();
    moves_.begin_fragment(pc, stepping_);
    label_count_ = 0;
    tails_.clear();
    if (stepping_) {
        run_.scan_one(pc, code_, cache_.plan());
    } else {
        run_.scan(pc, code_, cache_);
    }
    fragment_ = {.start = pc, .source_after = 1, .checks_itself = run_.area().changeable};
    if (!fragment_.checks_itself) modules_.note_source(run_.instructions());

    Position& position = out_.position();
    if (kind == BlockKind::direct) {
        cache_.blocks().load_potential(block, position.pending);
    } else if (kind == BlockKind::call_entry) {
        place_call_entry(block);
    } else if (stepping_) {
        position.lent = position.lent_whole = all_lent;
        labels_[label_count_++] = {&block, out_.here()};
    } else {
        place_landing(pc, kind);
    }
    out_.mark();

    if (const std::optional<GateEntry> gate = ProgramCode::gate_at(pc, run_.area());
        gate && !stepping_) {
        emit_gate(pc, *gate);
    } else {
        emit_run(pc);
    }
    for (const Tail& tail : tails_) emit_tail(tail);
    guards_.emit_exits();
    sequences_.emit_exits();
    aim_forward_branches();
    out_.commit_fragment(fragment_, std::span{labels_}.first(label_count_));
    modules_.end_fragment(!fragment_.checks_itself && !has_sequences_);
}

void FragmentBuilder::emit_run(Address start) {
    const std::span instructions = run_.instructions();
    const bool traces = cache_.plan().traces();
    const bool is_guarded = fragment_.checks_itself ||
                            (!stepping_ && !(cache_.plan().watched() & exact_events).empty());
    const Instruction* guarded_until = instructions.data();
    Address next = start;
    if (!instructions.empty()) fragment_.cover({start, instructions.back().next()});
    has_sequences_ =
        !instructions.empty() && code_.sequences().any_in({start, instructions.back().next()});
    for (const Instruction& instruction : instructions) {
        next = instruction.next();
        moves_.fall_into(instruction.address);
        if (run_.is_label(instruction)) {
            place_label(instruction.address, run_.is_loop_head(instruction));
        }
        if (!is_guarded && !traces && run_.is_loop_head(instruction))
            emit_extra_round(&instruction);
        if (is_guarded && &instruction == guarded_until) guarded_until = emit_guards(&instruction);
        if (traces) trace(instruction);
        if (&instruction != instructions.data() &&
            (&instruction - 1)->loads_address_into != Register::none) {
            if (const std::optional place =
                    code_.sequences().learn(*(&instruction - 1), instruction)) {
                has_sequences_ = true;
                sequences_.note_pointer(*place);
            }
        }
        if (&instruction != &instructions.back()) {
            settle_before_comparison(instruction, *(&instruction + 1));
        }
        if (!emit_instruction(instruction)) return;
        if (traces) tracer_.after(instruction);
    }
    if (stepping_ && instructions.back().is_call()) return;
    moves_.fall_into(next);
    follow({next, Tally{cache_.plan()}});
}

void FragmentBuilder::trace(const Instruction& instruction) {
    if (is_left_to_runtime(instruction)) return;
    tracer_.before(instruction, run_, moves_.function_end(), stepping_);
    moves_.depart(instruction);
}

bool FragmentBuilder::is_left_to_runtime(const Instruction& instruction) const {
    if (!stepping_) return needs_runtime(instruction, cache_.plan());
    return instruction.flow == Flow::system_call || instruction.flow == Flow::in_place ||
           instruction.flow == Flow::unknown;
}

// False if control does not come back to the next instruction.
bool FragmentBuilder::emit_instruction(const Instruction& instruction) {
    if (is_left_to_runtime(instruction)) {
        exit_to_runtime(instruction.flow == Flow::system_call ? ExitReason::system_call
                                                              : ExitReason::interpret);
        return false;
    }
    switch (instruction.flow) {
        case Flow::conditional:
        case Flow::counted_loop: emit_conditional(instruction); return true;
        case Flow::jump:
            if (moves_.is_elsewhere(instruction.target)) {
                leave_function(instruction);
            } else {
                follow(edge_of(instruction));
            }
            return false;
        case Flow::call:
        case Flow::indirect_call: emit_call(instruction); return true;
        case Flow::indirect_jump:
        case Flow::near_return:
            begin_transfer(instruction);
            end_transfer(instruction);
            return false;
        default: break;
    }
    const Sequence* sequence = has_sequences_ && instruction.has_memory_operand
                                   ? code_.sequences().find(instruction.address)
                                   : nullptr;
    if (sequence != nullptr) {
        sequences_.emit_access(instruction, *sequence);
    } else {
        relocate(instruction, out_, counters_);
    }
    if (instruction.flow == Flow::pop_flags) {
        // A trap flag set here first fires after one more instruction, which must not be the
        // program's.
        out_.end_copying();
        out_.nop();
    }
    return true;
}

// Covers the instructions up to the next label or branch, or up to a store, which could rewrite
// those after it. Returns the first one not covered.
const Instruction* FragmentBuilder::emit_guards(const Instruction* first) {
    const Instruction* const run_end = &run_.instructions().back() + 1;
    std::array<std::uint8_t, Run::longest * longest_instruction> bytes;
    std::uint8_t* bytes_end = bytes.data();
    const Instruction* end = first;
    for (bool more = true; more;) {
        const std::span in_memory =
            code_.is_patched(*end)
                ? std::span<const std::uint8_t>{pointer_to(end->address), end->length}
                : end->code();
        bytes_end = std::ranges::copy(in_memory, bytes_end).out;
        more = end->flow == Flow::plain && !(end->may_store && fragment_.checks_itself);
        ++end;
        more = more && end != run_end && !run_.is_label(*end);
    }
    out_.spill_scratch();
    if (fragment_.checks_itself) guards_.require_bytes(first->address, {bytes.data(), bytes_end});
    if (!stepping_) guards_.require_fuel({first, end});
    out_.restore_scratch();
    return end;
}

// As with its potential, a new block takes the registers as they come. A loop that names one of
// ours keeps it throughout.
unsigned FragmentBuilder::taken_for_new_block(Address pc) {
    return cache_.plan().traces() ? own_registers
                                  : out_.position().taken & ~run_.registers_in_loop(pc);
}

void FragmentBuilder::place_label(Address pc, bool is_loop_head) {
    Block& block = cache_.blocks().find_or_add(pc, BlockKind::direct, out_.position().pending,
                                               taken_for_new_block(pc));
    if (block.code() != CodeOffset{}) return;

    Tally potential{cache_.plan()};
    cache_.blocks().load_potential(block, potential);
    counters_.reclaim();
    counters_.settle(potential);
    out_.take_only(block.taken());
    out_.note_changed(own_registers & ~unsigned{block.taken()});  // by whoever comes here
    if (is_loop_head) {
        out_.end_copying();
        out_.nop(-out_.getSize() % 32);
    }
    labels_[label_count_++] = {&block, out_.here()};
}

void FragmentBuilder::place_landing(Address pc, BlockKind kind) {
    labels_[label_count_++] = {&cache_.blocks().find_or_add(pc, kind, Tally{cache_.plan()}),
                               out_.here()};
    indirect_.landing(pc, kind);
    moves_.land(pc);
}

//     call tallis_read    =>    (store the counters)
//                               mov r11, tallis_read
//                               jmp gs:[call_library]
void FragmentBuilder::emit_gate(Address pc, const GateEntry& gate) {
    place_label(pc, false);
    if (gate.slot) {
        fragment_.checks_itself = true;
        out_.spill_scratch();
        guards_.require_bytes(*gate.slot, {pointer_to(*gate.slot), sizeof(Address)});
        out_.restore_scratch();
    }
    // The call may stop the set, so what is due must be found first.
    if (!(cache_.plan().watched() & modelled_events).empty()) tracer_.require_empty();
    counters_.settle(Tally{cache_.plan()});
    counters_.store_all();
    out_.mov(out_.r11, value_of(pc));
    out_.jmp(out_.slot(offsetof(Slots, call_library)));
}

void FragmentBuilder::exit_to_runtime(ExitReason reason) {
    out_.end_copying();
    out_.exit_to_runtime(reason);
}

}  // namespace tallis::translator
