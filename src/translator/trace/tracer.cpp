#include "translator/trace/tracer.hpp"

#include <algorithm>
#include <mutex>

#include "translator/runtime/process.hpp"

namespace tallis::translator {
namespace {

constexpr std::uint64_t path_capacity = 0x8000;  // which the emitted check relies on
constexpr std::uint64_t path_alignment = 2 * path_capacity;
constexpr std::uint64_t access_capacity =
    models::Core::most_steps * Tracer::most_words_in_step * sizeof(std::uint64_t);

// The check reads the register, which may be a little ahead of the cursor.
constexpr std::uint64_t margin = 1024;

std::uint64_t& lane(Thread& thread, Event event) {
    return thread.lanes[process().plan().lane_of(event)];
}

void empty_trace(Thread& thread) {
    lane(thread, Event::path_bytes) = -thread.negated_path_start;
    lane(thread, Event::unfinished) = 0;
    if (process().plan().has_lane(Event::access_bytes))
        lane(thread, Event::access_bytes) = value_of(thread.tracer.accesses);
}

// What has run of a step that was left early.
models::Stretch cut_short(models::Stretch stretch, std::uint64_t unfinished, Address next) {
    const std::uint64_t reached = value_of(next) - stretch.start;
    stretch.size = static_cast<std::uint8_t>(
        reached < stretch.size ? reached : stretch.size - stretch.last_size);
    stretch.instructions = static_cast<std::uint8_t>(stretch.instructions - unfinished);
    stretch.ending = models::Ending::none;
    return stretch;
}

models::Trace trace_of(Thread& thread, Address next) {
    const Plan& plan = process().plan();
    const Address start{-thread.negated_path_start};
    const auto step_bytes = static_cast<std::size_t>(plan.step_bytes());
    models::Trace trace{.table = process().cache().stretches().begin(),
                        .path = pointer_to<std::uint32_t>(start),
                        .steps = (Address{lane(thread, Event::path_bytes)} - start) / step_bytes,
                        .stride = step_bytes / sizeof(std::uint32_t),
                        .next = value_of(next)};
    if (trace.steps == 0) return trace;
    trace.last = trace.table[trace.index(trace.steps - 1)];
    if (const std::uint64_t unfinished = lane(thread, Event::unfinished); unfinished != 0)
        trace.last = cut_short(trace.last, unfinished, next);
    if (plan.has_lane(Event::access_bytes)) {
        trace.words = {pointer_to<std::uint64_t>(thread.tracer.accesses),
                       pointer_to<std::uint64_t>(Address{lane(thread, Event::access_bytes)})};
    }
    return trace;
}

void run_models(Thread& thread, const models::Trace& trace, models::Witness* witness) {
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
void with_profiler(const Thread& thread, const Instruction& instruction, Work work) {
    Profiler* profiler = process().profiler();
    if (profiler == nullptr || !thread.tracer.profile.sheet) return;
    const std::lock_guard guard{process().lock()};
    work(*profiler, process().code().areas().find(instruction.address).value_or(CodeArea{}));
}

}  // namespace

bool prepare_trace(Thread& thread) {
    const Plan& plan = process().plan();
    if (!plan.traces()) return true;
    Tracer& tracer = thread.tracer;
    if (!tracer.memory.is_mapped() || (!tracer.core && plan.models() != models::Needs{})) {
        const bool has_models = plan.models() != models::Needs{};
        models::Arena sizes{nullptr};
        if (has_models) models::Core{process().geometry, plan.models(), sizes};
        const std::uint64_t for_accesses = has_models ? access_capacity : 0;
        tracer.memory = Mapping{2 * path_alignment + for_accesses + sizes.used()};
        if (!tracer.memory.is_mapped()) return false;
        const Address path = align_up(tracer.memory.range().begin, path_alignment);
        tracer.path_end = path + path_capacity;
        tracer.accesses = path + path_alignment;
        models::Arena arena{pointer_to<std::byte>(tracer.accesses + for_accesses)};
        if (has_models) tracer.core.emplace(process().geometry, plan.models(), arena);
    }
    if (tracer.core) tracer.core->set_needs(plan.models());
    restart_trace(thread);
    Profiler* profiler = process().profiler();
    return profiler == nullptr || profiler->prepare(tracer.profile, record_number(thread));
}

void restart_trace(Thread& thread, std::uint64_t steps) {
    const auto step_bytes = static_cast<std::uint64_t>(process().plan().step_bytes());
    const std::uint64_t room = std::min(steps, (path_capacity - margin) / step_bytes) * step_bytes;
    thread.negated_path_start = -value_of(thread.tracer.path_end - room);
    empty_trace(thread);
}

void end_trace(Thread& thread, Address next) {
    const models::Trace trace = trace_of(thread, next);
    const bool has_models = trace.steps != 0 && process().plan().models() != models::Needs{};
    if (const Profiler* profiler = process().profiler(); profiler != nullptr && trace.steps != 0) {
        profiler->add_trace(thread.tracer.profile, trace);
        Profiler::Witness witness{*profiler, thread.tracer.profile, trace};
        if (has_models) run_models(thread, trace, &witness);
    } else if (has_models) {
        run_models(thread, trace, nullptr);
    }
    empty_trace(thread);
}

void count_run(Thread& thread, const Instruction& instruction, std::int64_t times) {
    if (!instruction.is_counted) return;
    for (const Weight weight : instruction.weights)
        count(thread, weight.event, times * weight.amount);
    with_profiler(thread, instruction, [&](Profiler& profiler, const CodeArea& area) {
        profiler.add_run(thread.tracer.profile, instruction, area, thread.context.stack(), times);
    });
}

void count_extra(Thread& thread, const Instruction& instruction, Event event, std::int64_t amount) {
    count(thread, event, amount);
    with_profiler(thread, instruction, [&](Profiler& profiler, const CodeArea& area) {
        profiler.add_extra(thread.tracer.profile, instruction, area, event, amount);
        profiler.add_extra(thread.tracer.profile, instruction, area, modelled_cycles,
                           amount * ticks_for(event));
    });
}

}  // namespace tallis::translator
