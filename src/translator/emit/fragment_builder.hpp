// Translates one run of the program's instructions into a fragment of the code cache.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "translator/cache/program_code.hpp"
#include "translator/emit/assembler.hpp"
#include "translator/emit/counters.hpp"
#include "translator/emit/guards.hpp"
#include "translator/emit/indirect.hpp"
#include "translator/emit/move_emitter.hpp"
#include "translator/emit/run.hpp"
#include "translator/emit/sequence_emitter.hpp"
#include "translator/emit/trace_emitter.hpp"
#include "translator/platform/scratch_list.hpp"

namespace tallis::translator {

class Profiler;

class FragmentBuilder {
public:
    FragmentBuilder(CodeCache& cache, ProgramCode& code, Modules& modules, Profiler* profiler);

    // After the cache is cleared. Returns the routine that gates return to.
    CodeOffset begin_generation();

    // The cache must have room.
    void translate(Address pc, BlockKind kind);
    void retire(Fragment& fragment);

private:
    // The half of a branch that is emitted at the end of the fragment.
    struct Tail {
        const Instruction* branch = nullptr;
        CodeOffset displacement{};
        Position position;
    };

    // How the target of a direct branch is entered, and what the branch adds on the way.
    struct Edge {
        Address target{};
        Tally adds;
        bool enters_gate = false;
    };

    void emit_run(Address start);
    void emit_gate(Address pc, const GateEntry& gate);
    void trace(const Instruction& instruction);
    [[nodiscard]] bool is_left_to_runtime(const Instruction& instruction) const;
    bool emit_instruction(const Instruction& instruction);
    const Instruction* emit_guards(const Instruction* first);
    void place_label(Address pc, bool is_loop_head);
    [[nodiscard]] unsigned taken_for_new_block(Address pc);
    void place_landing(Address pc, BlockKind kind);

    Edge edge_of(const Instruction& branch);
    Block& prepare_edge(const Edge& edge, BlockKind kind = BlockKind::direct);
    void link(CodeOffset displacement, Block& block);
    void branch_to(Block& block, std::optional<std::uint8_t> condition = std::nullopt);
    void aim_forward_branches();
    void follow(const Edge& edge);
    void settle_before_comparison(const Instruction& comparison, const Instruction& branch);
    void emit_extra_round(const Instruction* head);
    void leave_function(const Instruction& branch);
    void emit_conditional(const Instruction& instruction);

    void begin_transfer(const Instruction& instruction);
    void end_transfer(const Instruction& instruction);
    void emit_call(const Instruction& instruction);
    bool emit_plain_call(const Instruction& call);
    void place_call_entry(Block& block);
    void emit_tail(const Tail& tail);
    void emit_call_body(const Tail& body);
    std::span<const Instruction> stub_at(const Edge& edge,
                                         std::array<Instruction, 2>& storage) const;
    bool emit_stub_in_place(const Edge& edge);
    void exit_to_runtime(ExitReason reason);

    CodeCache& cache_;
    ProgramCode& code_;
    Modules& modules_;
    Profiler* profiler_;
    Assembler out_;
    CounterEmitter counters_{out_};
    IndirectEmitter indirect_{out_, counters_};
    GuardEmitter guards_{out_};
    SequenceEmitter sequences_{out_, counters_};
    TraceEmitter tracer_{out_, counters_, guards_, profiler_};
    MoveEmitter moves_{out_, counters_, guards_, code_, profiler_};

    Run run_;
    Fragment fragment_;
    bool stepping_ = false;
    bool has_sequences_ = false;
    std::array<BlockLabel, 2 * Run::longest + 2> labels_{};
    std::size_t label_count_ = 0;
    std::array<BlockLabel, 2 * Run::longest>
        forward_branches_{};  // with where their displacements are
    std::size_t forward_branch_count_ = 0;
    ScratchList<Tail, Run::longest> tails_;
};

}  // namespace tallis::translator
