#include "translator/profile/profiler.hpp"

#include <algorithm>
#include <array>

#include "translator/decode/decoder.hpp"
#include "translator/profile/reader.hpp"

namespace tallis::translator {

using models::Stretch;
using models::Trace;

Profiler::Profiler(ProfileStore& store, std::size_t most_stretches)
    : store_{store},
      events_{store.events()},
      follows_calls_{store.depth() == ProfileDepth::calls},
      notes_{most_stretches},
      weights_{follows_calls_ ? most_stretches * store.columns() : 1} {
    for (const Event event : events_) counts_taken_ = counts_taken_ || weight_of_taking(event) != 0;
}

bool Profiler::is_mapped() const {
    return origins_.is_mapped() && notes_.is_mapped() && weights_.is_mapped();
}

void Profiler::clear() {
    origins_.clear();
    notes_.resize(0);
    weights_.resize(0);
}

StepNote Profiler::note_for(std::span<const Instruction> instructions, const CodeArea& area) {
    std::array<std::uint8_t, Stretch::most_bytes> code;
    std::uint8_t* end = code.data();
    for (const Instruction& instruction : instructions)
        end = std::ranges::copy(instruction.code(), end).out;
    const Origin origin = origins_[area.origin];
    const Address start = instructions.front().address;
    StepNote note{store_.add_block(origin.file, origin.offset_of(start), {code.data(), end},
                                   instructions.size())};
    if (!follows_calls_) return note;

    const Address function = origin.functions.function_around(start);
    const Flow flow = instructions.back().flow;
    note.function_and_traits =
        (function == Address{} ? 0
                               : store_.add_block(origin.file, origin.offset_of(function), {}, 0)) |
        (function == start ? StepNote::opens : 0) |
        (instructions.back().is_call() ? StepNote::calls : 0) |
        (flow == Flow::near_return ? StepNote::returns : 0) |
        (flow == Flow::indirect_jump ? StepNote::leaps : 0);
    return note;
}

void Profiler::add_stretch(std::span<const Instruction> instructions, const CodeArea& area) {
    notes_.append(note_for(instructions, area));
    if (!follows_calls_) return;
    for (const Event event : events_) {
        std::int64_t sum = 0;
        for (const Instruction& instruction : instructions) sum += weight_of(instruction, event);
        weights_.append(static_cast<std::int32_t>(sum));
    }
}

bool Profiler::prepare(ThreadProfile& thread, std::size_t record) {
    if (record >= store_.sheet_count()) store_.note_overflow();
    const auto sheet =
        static_cast<std::uint32_t>(std::min<std::size_t>(record, store_.sheet_count()));
    if (thread.sheet == sheet) return true;
    if (follows_calls_) {
        if (!thread.frames.is_mapped())
            thread.frames = Mapping{models::Core::most_steps * sizeof(std::uint32_t)};
        if (!thread.frames.is_mapped() || sheet == store_.sheet_count() ||
            !thread.calls.use_sheet(store_, sheet)) {
            return false;
        }
    }
    thread.sheet = sheet;
    return true;
}

void Profiler::add_run(ThreadProfile& thread, const Instruction& instruction, const CodeArea& area,
                       Address stack, std::int64_t times) {
    if (instruction.length == 0) return;
    const StepNote note = note_for({&instruction, 1}, area);
    store_.runs(*thread.sheet)[note.block] += static_cast<std::uint64_t>(times);
    if (!follows_calls_) return;
    CallStack& calls = thread.calls;
    const auto low_stack = static_cast<std::uint32_t>(stack);
    if (times > 0 && !CallStack::stays(calls.top(), calls.latest, note, low_stack))
        calls.move_to(calls.latest, note, low_stack);
    calls.latest = times > 0 ? note : StepNote{note.block, note.function()};
    std::uint64_t* count = store_.counts_of(calls.top().frame);
    for (const Event event : events_)
        *count++ += static_cast<std::uint64_t>(times * weight_of(instruction, event));
}

void Profiler::add_extra(ThreadProfile& thread, const Instruction& instruction,
                         const CodeArea& area, Event event, std::int64_t amount) {
    if (!events_.contains(event)) return;
    const unsigned column = store_.column_of(event);
    const std::uint32_t block = note_for({&instruction, 1}, area).block;
    store_.extra(store_.blocks()[block], 0, column) += static_cast<std::uint64_t>(amount);
    if (follows_calls_)
        store_.counts_of(thread.calls.top().frame)[column] += static_cast<std::uint64_t>(amount);
}

// One event is the usual case, and its sum stays in a register.
template <unsigned fixed_columns>
void Profiler::follow_calls(ThreadProfile& thread, const Trace& trace) const {
    const unsigned columns = fixed_columns != 0 ? fixed_columns : store_.columns();
    const StepNote* const notes = notes_.begin();
    const std::int32_t* const weights = weights_.begin();
    std::uint64_t* const runs = store_.runs(*thread.sheet);
    auto* frames = thread.frames.data<std::uint32_t>();
    CallStack& calls = thread.calls;
    CallStack::Level top = calls.top();
    StepNote before = calls.latest;
    std::array<std::uint64_t, fixed_columns != 0 ? fixed_columns : event_count> sums{};
    const auto settle = [&] {
        std::uint64_t* counts = store_.counts_of(top.frame);
        for (unsigned column = 0; column < columns; ++column)
            counts[column] += std::exchange(sums[column], 0);
    };

    for (const std::uint32_t *step = trace.path, *end = step + 2 * trace.steps; step != end;
         step += 2) {
        const std::size_t index = step[0];
        const StepNote note = notes[index];
        ++runs[note.block];
        if (!CallStack::stays(top, before, note, step[1])) {
            settle();
            calls.move_to(before, note, step[1]);
            top = calls.top();
        }
        before = note;
        *frames++ = top.frame;
        for (unsigned column = 0; column < columns; ++column)
            sums[column] += static_cast<std::uint64_t>(weights[index * columns + column]);
    }
    settle();
    calls.latest = before;
}

void Profiler::add_at(const ThreadProfile& thread, const Trace& trace, std::size_t step,
                      unsigned instruction, unsigned column, std::int64_t amount) const {
    const ProfileStore::Block& block = store_.blocks()[notes_[trace.index(step)].block];
    store_.extra(block, instruction, column) += static_cast<std::uint64_t>(amount);
    if (follows_calls_ && column < store_.columns()) {
        store_.counts_of(thread.frames.data<std::uint32_t>()[step])[column] +=
            static_cast<std::uint64_t>(amount);
    }
}

void Profiler::add_taken_branches(const ThreadProfile& thread, const Trace& trace) const {
    for (const Event event : events_) {
        const std::int64_t amount = weight_of_taking(event);
        const unsigned column = store_.column_of(event);
        for (std::size_t step = 0; amount != 0 && step < trace.steps; ++step) {
            const bool is_last = step + 1 == trace.steps;
            const Stretch& stretch = is_last ? trace.last : trace.table[trace.index(step)];
            if (stretch.ending != models::Ending::conditional) continue;
            const std::uint64_t next =
                is_last ? trace.next : trace.table[trace.index(step + 1)].start;
            if (next != stretch.end())
                add_at(thread, trace, step, stretch.instructions - 1U, column, amount);
        }
    }
}

void Profiler::take_back_unfinished(ThreadProfile& thread, const Trace& trace) const {
    const std::size_t step = trace.steps - 1;
    if (trace.last.instructions == trace.table[trace.index(step)].instructions) return;
    add_at(thread, trace, step, trace.last.instructions, store_.columns(), 1);
    if (!follows_calls_) return;

    StepNote& note = thread.calls.latest;
    note.function_and_traits = note.function();
    for_each_instruction(
        store_, store_.blocks()[note.block], [&](unsigned index, const Instruction& instruction) {
            if (index < trace.last.instructions) return;
            std::uint64_t* count = store_.counts_of(thread.calls.top().frame);
            for (const Event event : events_)
                *count++ -= static_cast<std::uint64_t>(weight_of(instruction, event));
        });
}

void Profiler::add_trace(ThreadProfile& thread, const Trace& trace) const {
    if (!follows_calls_) {
        const StepNote* const notes = notes_.begin();
        std::uint64_t* const runs = store_.runs(*thread.sheet);
#pragma GCC unroll 4
        for (const std::uint32_t index : std::span{trace.path, trace.steps})
            ++runs[notes[index].block];
    } else if (store_.columns() == 1) {
        follow_calls<1>(thread, trace);
    } else {
        follow_calls<0>(thread, trace);
    }
    if (counts_taken_) add_taken_branches(thread, trace);
    take_back_unfinished(thread, trace);
}

void Profiler::Witness::found(models::Finding finding, unsigned amount, Place place,
                              std::size_t index) {
    const auto stretch_at = [&](std::size_t step) -> const Stretch& {
        return trace_.table[trace_.index(step)];
    };
    std::size_t step = index;
    unsigned instruction = 0;
    if (place == Place::word) {
        if (index < words_before_step_) step_ = words_before_step_ = 0;
        while (index >= words_before_step_ + stretch_at(step_).words && step_ + 1 < trace_.steps)
            words_before_step_ += stretch_at(step_++).words;
        step = step_;
        instruction =
            static_cast<unsigned>(trace_.words[index] >> models::access::instruction_shift);
    } else if (place != Place::start) {
        instruction = stretch_at(step).instructions - 1U;
    }
    instruction = std::min(instruction, stretch_at(step).instructions - 1U);

    unsigned column = (profiler_.events_ & exact_events).size();
    for (const Event event : profiler_.events_& modelled_events) {
        if ((measure_of(event).sum & models::any_of(finding)) != 0)
            profiler_.add_at(thread_, trace_, step, instruction, column, amount);
        ++column;
    }
}

}  // namespace tallis::translator
