#include "translator/emit/move_emitter.hpp"

#include "translator/profile/profiler.hpp"

namespace tallis::translator {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers' names

namespace {

int move_size(const Plan& plan) {
    return static_cast<int>(Move::size_with(plan.move_lanes()));
}

}  // namespace

// After a single step, the runtime finds for itself where the thread has come to.
void MoveEmitter::begin_fragment(Address pc, bool is_alone) {
    is_alone_ = is_alone;
    function_ = out_.plan().writes_moves() && !is_alone
                    ? profiler_->function_around(pc, area_of(pc))
                    : AddressRange{{}, Address{UINT64_MAX}};
}

void MoveEmitter::add_branch(Tally& tally, const Instruction& branch) const {
    tally += branch.weights;
    if (branch.may_change_frame()) tally.add(Event::move_bytes, move_size(out_.plan()));
}

void MoveEmitter::depart(const Instruction& branch) {
    if (!out_.plan().writes_moves() || !branch.may_change_frame()) return;
    constexpr int word = sizeof(Address);
    const std::optional target =
        branch.flow == Flow::call ? std::optional{branch.target} : std::nullopt;
    Tally adds{out_.plan()};
    add_branch(adds, branch);
    const int popped = branch.flow == Flow::near_return ? word + branch.popped_bytes : 0;
    write(branch.next(), PlaceNote::traits_of(branch), branch.is_call() ? -word : popped, adds,
          target);
    if (!is_alone_) guards_.require_room();
}

void MoveEmitter::land(Address pc) {
    if (!out_.plan().writes_moves()) return;
    counters_.read_lane(out_.plan().lane_of(Event::move_bytes), r11);
    write_arrival(-move_size(out_.plan()), pc);
}

void MoveEmitter::jump(const Instruction& branch, Tally& adds) {
    adds.add(Event::move_bytes, move_size(out_.plan()));
    write(branch.next(), 0, 0, adds, branch.target);
    guards_.require_room();
}

void MoveEmitter::cross(Address from) {
    write(from, 0, 0, Tally{out_.plan()}, out_.position().pc);
    out_.position().pending.add(Event::move_bytes, move_size(out_.plan()));
    out_.mark();
    guards_.require_room();
}

void MoveEmitter::fall_into(Address pc) {
    if (!is_elsewhere(pc)) return;
    if (profiler_->note_at(pc, area_of(pc)).function() != 0) cross(pc);  // not into padding
    function_ = profiler_->function_around(pc, area_of(pc));
}

//     vmovq   r11, (move cursor)
//     mov     dword [r11 + pending], departure
//     mov     [r11 + pending + 4], esp
//     (the arrival, or none)
//     vmovups [r11 + pending + 16], (counters)
void MoveEmitter::write(Address from, std::uint32_t traits, int stack_change, const Tally& adds,
                        std::optional<Address> target) {
    counters_.reclaim();
    out_.take(own_registers);
    out_.end_copying();
    const unsigned lane = out_.plan().lane_of(Event::move_bytes);
    Tally pending = out_.position().pending;
    const int offset = out_.position().pending[lane];
    pending += adds;
    const std::uint32_t departure = profiler_->add_departure(
        {{profiler_->note_at(from, area_of(from - 1)).block, traits}, stack_change},
        pending.amounts());

    counters_.read_lane(lane, r11);
    out_.mov(dword[at(r11, offset) + offsetof(Move, departure)], departure);
    out_.mov(dword[at(r11, offset) + offsetof(Move, stack)], esp);
    if (target) {
        write_arrival(offset, *target);
    } else {
        out_.mov(dword[at(r11, offset) + offsetof(Move, arrival.block)], 0);
    }
    counters_.copy_lanes(out_.plan().move_lanes(), at(r11, offset) + sizeof(Move));
}

// The block goes last, since it says that the arrival is whole.
void MoveEmitter::write_arrival(int offset, Address pc) {
    const PlaceNote note = profiler_->note_at(pc, area_of(pc));
    out_.mov(dword[at(r11, offset) + offsetof(Move, arrival.function_and_traits)],
             note.function_and_traits);
    out_.mov(dword[at(r11, offset) + offsetof(Move, arrival.block)], note.block);
}

}  // namespace tallis::translator
