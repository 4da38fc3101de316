// FragmentBuilder's rules for branches, calls and returns.
#include <algorithm>

#include "translator/cache/gates.hpp"
#include "translator/emit/fragment_builder.hpp"

namespace tallis::translator {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers' names

FragmentBuilder::Edge FragmentBuilder::edge_of(const Instruction& branch) {
    Edge edge{branch.target, Tally{cache_.plan()},
              ProgramCode::gate_at(branch.target, run_.area()).has_value()};
    if (edge.enters_gate) return edge;
    moves_.add_branch(edge.adds, branch);
    if (branch.is_conditional() && branch.is_counted) {
        edge.adds.add(Event::not_taken_branches, -1);
        edge.adds.add(Event::taken_branches, 1);
    }
    return edge;
}

// Counts now, so that the edge arrives with just its target's potential pending. That keeps adds
// off the edges themselves, where they would need a jump of their own.
Block& FragmentBuilder::prepare_edge(const Edge& edge, BlockKind kind) {
    Tally tally = out_.position().pending;
    tally += edge.adds;
    Block& block = cache_.blocks().find_or_add(
        edge.target, kind, tally,
        kind == BlockKind::direct ? taken_for_new_block(edge.target) : own_registers);
    cache_.blocks().load_potential(block, tally);
    tally -= edge.adds;
    counters_.reclaim();
    counters_.settle(tally);
    out_.take_only(block.taken());
    return block;
}

void FragmentBuilder::branch_to(Block& block, std::optional<std::uint8_t> condition) {
    out_.end_copying();
    const std::span placed = std::span{labels_}.first(label_count_);
    if (const auto label = std::ranges::find(placed, &block, &BlockLabel::block);
        label != placed.end()) {
        out_.jump_back(condition, label->code);
        return;
    }
    link(out_.open_jump(condition), block);
}

void FragmentBuilder::link(CodeOffset displacement, Block& block) {
    if (block.code() != CodeOffset{}) {
        out_.aim(displacement, block.code());
    } else if (block.kind == BlockKind::direct && run_.holds(block.pc)) {
        forward_branches_[forward_branch_count_++] = {&block, displacement};
    } else {
        out_.aim(displacement, out_.stub_of(block));
    }
    cache_.add_branch(displacement, block);
    modules_.note_link(block);
}

// Another thread may enter as soon as any one label is published, and loop back to any other.
void FragmentBuilder::aim_forward_branches() {
    const std::span placed = std::span{labels_}.first(label_count_);
    for (const auto [block, displacement] :
         std::span{forward_branches_}.first(std::exchange(forward_branch_count_, 0))) {
        const auto label = std::ranges::find(placed, block, &BlockLabel::block);
        out_.aim(displacement, label != placed.end() ? label->code : out_.stub_of(*block));
    }
}

void FragmentBuilder::follow(const Edge& edge) {
    out_.end_copying();

    if (!stepping_) {
        branch_to(prepare_edge(edge));
        return;
    }
    out_.position().pc = edge.target;
    out_.position().pending += edge.adds;
    out_.mark();
    out_.exit_to_runtime(ExitReason::stepped);
}

// By a direct jump, or the taken side of a conditional one.
void FragmentBuilder::leave_function(const Instruction& branch) {
    Edge edge = edge_of(branch);
    moves_.jump(branch, edge.adds);
    follow(edge);
}

// An add between a comparison and its branch would stop the processor from fusing them.
void FragmentBuilder::settle_before_comparison(const Instruction& comparison,
                                               const Instruction& branch) {
    if (branch.flow != Flow::conditional || comparison.flow != Flow::plain ||
        run_.is_label(branch) || counters_.needs_lending(comparison)) {
        return;
    }
    if ((comparison.registers_used & own_registers) != 0) {
        counters_.lend_to(comparison);
        const Block* target = cache_.blocks().find(branch.target, BlockKind::direct);
        if (target == nullptr || (target->taken() & comparison.registers_used) != 0) return;
    }
    Edge edge = edge_of(branch);
    edge.adds += comparison.weights;
    prepare_edge(edge);
}

// A tight loop can run faster than one vector add a round, so it gets two rounds to each add.
//
//     head: ...         =>    head: ...
//           jne head                je  next
//     next:                         ...
//                                   jne head
//                             next:
void FragmentBuilder::emit_extra_round(const Instruction* head) {
    constexpr std::ptrdiff_t longest_body = 12;
    const Instruction* const last = &run_.instructions().back();
    const Instruction* branch = head;
    while (branch->flow == Flow::plain && branch != last && branch - head < longest_body) {
        if (run_.is_label(*++branch)) return;
    }
    if (branch->flow != Flow::conditional || branch->target != head->address) return;

    for (const Instruction& instruction : std::span{head, branch}) emit_instruction(instruction);
    Edge leaving{branch->next(), Tally{cache_.plan()}};
    leaving.adds += branch->weights;
    branch_to(prepare_edge(leaving), branch->condition ^ 1U);
    out_.position().pc = head->address;
    out_.position().pending += edge_of(*branch).adds;
    out_.mark();
}

//     jne target     =>    jne translated_target
//
//     loop target    =>    loop taken
//                          jmp  not_taken
//                        taken:
//                          jmp  translated_target
//                        not_taken:
void FragmentBuilder::emit_conditional(const Instruction& instruction) {
    const Edge edge = edge_of(instruction);
    Position& position = out_.position();
    const auto fall_through = [&] {
        position.pc = instruction.next();
        position.pending += instruction.weights;
        out_.mark();
    };
    if (instruction.flow == Flow::conditional && !stepping_) {
        if (moves_.is_elsewhere(edge.target)) {
            counters_.reclaim();
            out_.take(own_registers);
            out_.end_copying();
            tails_.append({&instruction, out_.open_jump(instruction.condition), position});
        } else {
            branch_to(prepare_edge(edge), instruction.condition);
        }
        fall_through();
        return;
    }

    if (!stepping_) counters_.reclaim();
    out_.take(own_registers);
    out_.end_copying();
    const Position before = position;
    CodeOffset taken{};
    if (instruction.flow == Flow::conditional) {
        taken = out_.open_jump(instruction.condition);
    } else {
        out_.db(instruction.bytes.data(), instruction.length - 1U);
        out_.db(Assembler::fixed_jump_size);
    }
    fall_through();
    const CodeOffset not_taken = out_.open_fixed_jump();
    if (instruction.flow == Flow::conditional) out_.aim(taken, out_.here());
    position = before;
    position.pc = edge.target;
    position.pending += edge.adds;
    out_.mark(stepping_ ? Stage::branched : Stage::settled);
    if (stepping_) {
        out_.exit_to_runtime(ExitReason::stepped);
    } else {
        if (moves_.is_elsewhere(edge.target)) moves_.cross(instruction.next());
        follow({edge.target, Tally{cache_.plan()}});
    }

    out_.aim(not_taken, out_.here());
    position = before;
    fall_through();
}

// Up to the point where the target is in r11. A landing expects nothing to be pending.
void FragmentBuilder::begin_transfer(const Instruction& instruction) {
    if (!stepping_) {
        Tally own{cache_.plan()};
        moves_.add_branch(own, instruction);
        Tally before{cache_.plan()};
        before -= own;
        counters_.reclaim();
        counters_.settle(before);
    }
    out_.end_copying();
    out_.take(own_registers);
    const std::uint32_t branch = static_cast<std::uint32_t>(out_.here()) |
                                 (instruction.is_call() ? last_branch::is_call : 0) |
                                 (instruction.operand.in_memory ? last_branch::through_memory : 0);
    out_.mov(out_.slot(offsetof(Slots, last_branch), dword), branch);
    if (instruction.flow == Flow::near_return) {
        out_.spill_scratch();
        indirect_.pop_target(instruction.popped_bytes);
    } else {
        out_.load_originals(instruction.registers_used);
        indirect_.load_target(instruction);
        out_.spill_scratch();
    }
}

void FragmentBuilder::end_transfer(const Instruction& instruction) {
    if (instruction.flow != Flow::near_return && !gates().empty()) {
        out_.mov(out_.slot(offsetof(Slots, last_target)), r11);
    }
    moves_.add_branch(out_.position().pending, instruction);
    out_.mark(Stage::transferring);
    if (stepping_) {
        out_.exit_to_runtime(ExitReason::stepped);
    } else if (instruction.flow == Flow::near_return && instruction.popped_bytes == 0) {
        indirect_.return_to_landing();
    } else {
        indirect_.jump_to_landing();
    }
}

//     call f    =>    mov  r11, next
//     next:           call entry              a real call, for the return predictor
//                     (landing for next)
//                     ...
//                   entry:
//                     mov  [rsp], r11         the program sees its own return address
//                     (translated f)
bool FragmentBuilder::emit_plain_call(const Instruction& call) {
    if (stepping_ || call.flow != Flow::call) return false;
    const Edge edge = edge_of(call);
    std::array<Instruction, 2> storage;
    if (edge.enters_gate || !stub_at(edge, storage).empty()) return false;
    Block& entry = prepare_edge(edge, BlockKind::call_entry);
    out_.end_copying();
    out_.load_address(r11, call.next());
    link(out_.open_call(), entry);
    place_landing(call.next(), BlockKind::return_landing);
    return true;
}

void FragmentBuilder::place_call_entry(Block& block) {
    out_.nop(-out_.getSize() % 16);
    labels_[label_count_++] = {&block, out_.here()};
    cache_.blocks().load_potential(block, out_.position().pending);
    out_.mark(Stage::entering);
    out_.mov(ptr[rsp], r11);
}

// Any other call has a body of its own:
//
//     call f    =>    call body               a real call, for the return predictor
//     next:           (landing for next)
//                     ...
//                   body:
//                     mov [rsp], next         the program sees its own return address
//                     jmp translated_f
void FragmentBuilder::emit_call(const Instruction& instruction) {
    if (emit_plain_call(instruction)) return;
    if (instruction.flow == Flow::indirect_call) {
        begin_transfer(instruction);
    } else {
        if (!stepping_) counters_.reclaim();
        out_.take(own_registers);
        out_.end_copying();
    }
    tails_.append({&instruction, out_.open_call(), out_.position()});
    if (!stepping_) place_landing(instruction.next(), BlockKind::return_landing);
}

void FragmentBuilder::emit_tail(const Tail& tail) {
    out_.aim(tail.displacement, out_.here());
    out_.position() = tail.position;
    if (tail.branch->is_call()) return emit_call_body(tail);
    out_.mark();
    leave_function(*tail.branch);
}

void FragmentBuilder::emit_call_body(const Tail& body) {
    const Instruction& call = *body.branch;
    const bool is_indirect = call.flow == Flow::indirect_call;
    Position& position = out_.position();
    if (is_indirect) {
        position.pc = call.next();
        moves_.add_branch(position.pending, call);
    }
    out_.mark(is_indirect ? Stage::calling : Stage::called);

    const std::uint64_t return_address = value_of(call.next());
    if (fits_32_bits(return_address)) {
        out_.mov(qword[rsp], return_address);
        out_.note_fixed_address();
    } else {
        const Xbyak::Reg64& spare = is_indirect ? rcx : r11;
        out_.load_address(spare, call.next());
        out_.mov(ptr[rsp], spare);
    }
    if (is_indirect) {
        position = body.position;
        end_transfer(call);
        return;
    }
    const Edge edge = edge_of(call);
    position.pc = edge.target;
    position.pending += edge.adds;
    out_.mark();
    if (!emit_stub_in_place(edge)) follow({edge.target, Tally{cache_.plan()}});
}

// A copy of the PLT stub at each call saves a jump.
std::span<const Instruction> FragmentBuilder::stub_at(const Edge& edge,
                                                      std::array<Instruction, 2>& storage) const {
    const Plan& plan = cache_.plan();
    if (stepping_ || edge.enters_gate || !plan.watched().empty() || plan.traces()) return {};
    return ProgramCode::read_stub(edge.target, run_.area(), plan.decode_needs(), storage);
}

bool FragmentBuilder::emit_stub_in_place(const Edge& edge) {
    std::array<Instruction, 2> storage;
    const std::span stub = stub_at(edge, storage);
    if (stub.empty()) return false;
    fragment_.cover({edge.target, stub.back().next()});
    modules_.note_source(stub);
    for (const Instruction& instruction : stub) emit_instruction(instruction);
    return true;
}

}  // namespace tallis::translator
