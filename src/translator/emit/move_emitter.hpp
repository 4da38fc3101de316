// Emits the code that records a thread's moves between functions, for a call graph.
#pragma once

#include "translator/cache/program_code.hpp"
#include "translator/emit/assembler.hpp"
#include "translator/emit/counters.hpp"
#include "translator/emit/guards.hpp"
#include "translator/profile/moves.hpp"

namespace tallis::translator {

class Profiler;

// Without a call graph, it does nothing.
class MoveEmitter {
public:
    MoveEmitter(Assembler& assembler, CounterEmitter& counters, GuardEmitter& guards,
                ProgramCode& code, Profiler* profiler)
        : out_{assembler}, counters_{counters}, guards_{guards}, code_{code}, profiler_{profiler} {}

    void begin_fragment(Address pc, bool is_alone);

    // For a call, a return or an indirect jump, this includes its move, so the move exists
    // from the very moment that the branch has run.
    void add_branch(Tally& tally, const Instruction& branch) const;
    void depart(const Instruction& branch);  // before it
    void land(Address pc);

    // Whether `pc` lies outside the function that the fragment has come to.
    [[nodiscard]] bool is_elsewhere(Address pc) const { return !function_.contains(pc); }
    [[nodiscard]] Address function_end() const { return function_.end; }
    // Before a direct jump there. The move joins what that `adds`.
    void jump(const Instruction& branch, Tally& adds);
    // When a `loop`, or no branch at all, has just led there. `from` is the address after it.
    void cross(Address from);
    void fall_into(Address pc);

private:
    [[nodiscard]] CodeArea area_of(Address pc) const {
        return code_.areas().find(pc).value_or(CodeArea{});
    }
    void write(Address from, std::uint32_t traits, int stack_change, const Tally& adds,
               std::optional<Address> target);
    void write_arrival(int offset, Address pc);

    Assembler& out_;
    CounterEmitter& counters_;
    GuardEmitter& guards_;
    ProgramCode& code_;
    Profiler* profiler_;
    AddressRange function_;
    bool is_alone_ = false;
};

}  // namespace tallis::translator
