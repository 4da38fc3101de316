#include "models/core.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "models/prices.hpp"

namespace tallis::models {
namespace {

constexpr std::array miss_by_ending{conditional_miss, conditional_miss, conditional_miss,
                                    conditional_miss, indirect_miss,    indirect_miss,
                                    return_miss};

}  // namespace

struct Core::Tables {
    std::uint64_t expected_start;  // of the next trace
    Steps steps;
    OpenLegs open_legs;
    ReturnStack paired;
    WrongTurns wrong_turns;
    Legs legs;
    Predictor predictor;
};

Core::Core(const Geometry& geometry, Needs needs, const Passes& passes, Arena& arena)
    : needs_{needs},
      passes_{&passes},
      tables_{arena.take<Tables>(1)},
      hierarchy_{geometry, passes, arena} {}

void Core::predict(Notes& notes) {
    Tables& tables = *tables_;
    Legs& legs = tables.legs;
    passes_->list_legs(tables.steps, legs, tables.open_legs, tables.paired);
    const WrongTurns& wrong = tables.wrong_turns;
    passes_->predict(tables.open_legs, tables.paired, tables.predictor, tables.wrong_turns);
    for (std::size_t index = 0; index != wrong.size; ++index) {
        const std::uint32_t turn = wrong.turns[index];
        const Witness::Where where{Witness::Place::branch, turn >> turn::step_shift,
                                   wrong.bytes_back[index]};
        notes.add(miss_by_ending[where.bytes_back == 0 ? turn & turn::ending_mask : 0], 1, where);
        if (needs_.stalls) notes.add(stall, price::misprediction, where);
    }
    for (auto* column : {&legs.ends, &legs.nexts})
        std::memmove(column->data(), column->data() + legs.size,
                     kept_legs * sizeof column->front());
}

void Core::fetch_steps(const Trace& trace, std::size_t first, std::size_t end) {
    const Stretch* const table = trace.table;
    const std::uint32_t* const path = trace.path + first;
    const bool is_last = end == trace.steps;
    Steps& steps = tables_->steps;
    std::size_t size = end - first;
#pragma GCC unroll 8
    for (std::size_t step = 0, count = is_last ? size : size + 1; step != count; ++step)
        steps.stretches[step] = table[path[step]];
    if (is_last && trace.last) {
        steps.stretches[size - 1] = *trace.last;
        steps.stretches[size] = Stretch(trace.next, 1);
    } else if (is_last) {
        --size;
    }
    steps.size = size;
    steps.first = static_cast<std::uint32_t>(first);
}

Findings Core::run(const Trace& trace, Witness* witness) {
    if (trace.steps == 0) return {};
    Notes notes{witness};
    hierarchy_.begin_trace(trace, needs_, notes);
    Tables& tables = *tables_;
    // What the runtime ran in between is one instruction, unless the thread has gone elsewhere.
    constexpr std::uint64_t longest_gap = 15;
    if (const std::uint64_t start = trace.stretch(0).start();
        start - std::exchange(tables.expected_start, trace.next) > longest_gap) {
        tables.legs.nexts[kept_legs - 1] = static_cast<std::uint32_t>(start);
    }
    for (std::size_t first = 0, end = 0; first != trace.steps; first = end) {
        end = std::min(first + Steps::capacity, trace.steps);
        fetch_steps(trace, first, end);
        if (needs_.predictor) predict(notes);
        if (needs_.accesses()) hierarchy_.touch(tables.steps, end == trace.steps);
    }
    return notes.findings;
}

}  // namespace tallis::models
