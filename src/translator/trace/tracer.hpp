// A thread's trace: the buffers that translated code fills, and the models and profile that read
// them.
#pragma once

#include <cstdint>
#include <optional>

#include "models/core.hpp"
#include "translator/cache/position.hpp"
#include "translator/platform/mapping.hpp"
#include "translator/profile/profiler.hpp"

namespace tallis::translator {

struct Thread;

struct Tracer {
    static constexpr std::uint64_t window = 1024;
    static constexpr int step_bytes = sizeof(std::uint32_t);

    Mapping memory;
    Address path_end{};  // where a check fails; the steps before the next check lie beyond
    Address moves{};
    Address accesses{};
    std::optional<models::Core> core;
    ThreadProfile profile;
};

// For the present plan, with the translator's lock. False if there is no memory.
[[nodiscard]] bool prepare_trace(Thread& thread);

// For a call graph, before the thread enters the cache.
void begin_moves(Thread& thread);
// Reads and empties the trace of a thread that is marked in the cache, and goes on at `next`.
// A profile needs to know where it `left`.
void end_trace(Thread& thread, Address next, const Position& left = {});

// Empties the trace, and makes room for no more than about this many steps.
void restart_trace(Thread& thread, std::uint64_t steps = UINT64_MAX);

// For an instruction that the runtime stands in for: counts it `times`, which may be -1.
void count_run(Thread& thread, const Instruction& instruction, std::int64_t times = 1);
// For what such an instruction adds beyond its weights.
void count_extra(Thread& thread, const Instruction& instruction, Event event, std::int64_t amount);

}  // namespace tallis::translator
