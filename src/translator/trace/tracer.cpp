#include "translator/trace/tracer.hpp"

#include <algorithm>
#include <mutex>

#include "translator/platform/processor.hpp"
#include "translator/runtime/process.hpp"

namespace tallis::translator {
namespace {

// Of the path and of the moves. The emitted check relies on both.
constexpr std::uint64_t buffer_capacity = 0x8000;
constexpr std::uint64_t buffer_alignment = 2 * buffer_capacity;
constexpr std::uint64_t access_capacity =
    models::Core::most_steps * models::Stretch::most_words * sizeof(std::uint64_t);

// The check reads the register, which may be a little ahead of the cursor.
constexpr std::uint64_t margin = 1024;
constexpr std::uint64_t moves_margin = 8 * margin;

std::uint64_t& lane(Thread& thread, Event event) {
    return thread.lanes[process().plan().lane_of(event)];
}

void empty_trace(Thread& thread) {
    const Plan& plan = process().plan();
    lane(thread, Event::unfinished) = 0;
    if (plan.writes_path()) lane(thread, Event::path_bytes) = -thread.negated_path_start;
    if (plan.writes_moves()) lane(thread, Event::move_bytes) = value_of(thread.tracer.moves);
    if (plan.has_lane(Event::access_bytes))
        lane(thread, Event::access_bytes) = value_of(thread.tracer.accesses);
}

// What has run of a step that was left early.
std::optional<models::Stretch> cut_short(models::Stretch stretch, Address next) {
    const std::uint64_t reached = value_of(next) - stretch.start();
    const std::uint64_t size =
        reached < stretch.size() ? reached : stretch.size() - stretch.last_size();
    if (size == 0) return std::nullopt;
    return models::Stretch(stretch.start(), size);
}

// The narrower scheme takes the narrower passes too, so that both can be tested on one machine.
const models::Passes& passes_for(const Plan& plan) {
    if (plan.scheme() == Scheme::avx512) return models::avx512_passes;
    return processor().has_avx2 ? models::avx2_passes : models::avx_passes;
}

models::Trace trace_of(Thread& thread, Address next) {
    const Plan& plan = process().plan();
    if (!plan.writes_path()) return {};
    const Address start{-thread.negated_path_start};
    models::Trace trace{
        .table = process().cache().stretches().begin(),
        .path = pointer_to<std::uint32_t>(start),
        .steps = (Address{lane(thread, Event::path_bytes)} - start) / sizeof *trace.path,
        .next = value_of(next)};
    if (trace.steps == 0) return trace;
    trace.last = trace.stretch(trace.steps - 1);
    if (lane(thread, Event::unfinished) != 0) trace.last = cut_short(*trace.last, next);
    if (plan.has_lane(Event::access_bytes)) {
        trace.words = {pointer_to<std::uint64_t>(thread.tracer.accesses),
                       pointer_to<std::uint64_t>(Address{lane(thread, Event::access_bytes)})};
    }
    return trace;
}

Moves moves_of(Thread& thread) {
    const Plan& plan = process().plan();
    if (!plan.writes_moves()) return {};
    return {pointer_to<std::byte>(thread.tracer.moves),
            Address{lane(thread, Event::move_bytes)} - thread.tracer.moves,
            Move::size_with(plan.move_lanes())};
}

void run_models(Thread& thread, const models::Trace& trace, models::Witness* witness) {
    if (trace.steps == 0 || process().plan().models() == models::Needs{}) return;
    const models::Findings findings = thread.tracer.core->run(trace, witness);
    for (const Event event : process().plan().events() & modelled_events) {
        lane(thread, event == modelled_cycles ? Event::ticks : event) +=
            models::sum_of(findings, measure_of(event).sum);
    }
    turn_ticks_into_cycles(thread);
}

// A thread that outlives its job has none.
std::size_t record_number(const Thread& thread) {
    const Record* record = thread.record;
    return record == nullptr
               ? SIZE_MAX
               : static_cast<std::size_t>(record - process().ledger()->records().data());
}

template <typename Work>
void with_profiler(const Thread& thread, Address address, Work work) {
    Profiler* profiler = process().profiler();
    if (profiler == nullptr || !thread.tracer.profile.sheet) return;
    const std::lock_guard guard{process().lock()};
    work(*profiler, process().code().areas().find(address).value_or(CodeArea{}));
}

}  // namespace

bool prepare_trace(Thread& thread) {
    const Plan& plan = process().plan();
    if (!plan.traces()) return true;
    Tracer& tracer = thread.tracer;
    if (!tracer.memory.is_mapped() || (!tracer.core && plan.models() != models::Needs{})) {
        const bool has_models = plan.models() != models::Needs{};
        models::Arena sizes{nullptr};
        if (has_models) models::Core{process().geometry, plan.models(), passes_for(plan), sizes};
        const std::uint64_t for_accesses = has_models ? access_capacity : 0;
        tracer.memory = Mapping{3 * buffer_alignment + for_accesses + sizes.used()};
        if (!tracer.memory.is_mapped()) return false;
        const Address path = align_up(tracer.memory.range().begin, buffer_alignment);
        tracer.path_end = path + buffer_capacity;
        tracer.moves = path + buffer_alignment + moves_margin;
        tracer.accesses = path + 2 * buffer_alignment;
        models::Arena arena{pointer_to<std::byte>(tracer.accesses + for_accesses)};
        if (has_models)
            tracer.core.emplace(process().geometry, plan.models(), passes_for(plan), arena);
    }
    if (tracer.core) tracer.core->set_needs(plan.models());
    restart_trace(thread);
    Profiler* profiler = process().profiler();
    if (profiler == nullptr) return true;
    if (!profiler->prepare(tracer.profile, record_number(thread))) return false;
    thread.runs = address_of(profiler->store().runs(*tracer.profile.sheet));
    return true;
}

void restart_trace(Thread& thread, std::uint64_t steps) {
    const std::uint64_t room =
        std::min(steps, (buffer_capacity - margin) / Tracer::step_bytes) * Tracer::step_bytes;
    thread.negated_path_start = -value_of(thread.tracer.path_end - room);
    empty_trace(thread);
}

void begin_moves(Thread& thread) {
    ThreadProfile& profile = thread.tracer.profile;
    const Context& context = thread.context;
    with_profiler(thread, context.pc, [&](Profiler& profiler, const CodeArea& area) {
        profile.calls.move_to(profiler.note_at(context.pc, area),
                              static_cast<std::uint32_t>(context.stack()));
    });
    std::copy_n(thread.lanes.begin(), process().plan().move_lanes(),
                profile.lanes_at_entry.begin());
}

void end_trace(Thread& thread, Address next, const Position& left) {
    const models::Trace trace = trace_of(thread, next);
    if (const Profiler* profiler = process().profiler()) {
        const Moves moves = moves_of(thread);
        profiler->take_back(left.block, lane(thread, Event::unfinished));
        profiler->add_taken_branches(trace, left.stage == Stage::branched);
        if (process().plan().writes_moves())
            profiler->follow_calls(thread.tracer.profile, moves, thread.lanes);
        Profiler::Witness witness{*profiler, thread.tracer.profile, trace, moves};
        run_models(thread, trace, &witness);
    } else {
        run_models(thread, trace, nullptr);
    }
    empty_trace(thread);
}

void count_run(Thread& thread, const Instruction& instruction, std::int64_t times) {
    if (!instruction.is_counted) return;
    for (const Weight weight : instruction.weights)
        count(thread, weight.event, times * weight.amount);
    with_profiler(thread, instruction.address, [&](Profiler& profiler, const CodeArea& area) {
        profiler.add_run(thread.tracer.profile, instruction, area, thread.context.stack(), times);
    });
}

void count_extra(Thread& thread, const Instruction& instruction, Event event, std::int64_t amount) {
    count(thread, event, amount);
    with_profiler(thread, instruction.address, [&](Profiler& profiler, const CodeArea& area) {
        profiler.add_extra(thread.tracer.profile, instruction, area, event, amount);
        profiler.add_extra(thread.tracer.profile, instruction, area, modelled_cycles,
                           amount * ticks_for(event));
    });
}

}  // namespace tallis::translator
