// A thread's trace: the buffers that translated code fills, and the models that read them.
#pragma once

#include <cstdint>
#include <optional>

#include "models/core.hpp"
#include "translator/platform/mapping.hpp"

namespace tallis::translator {

struct Thread;

struct Tracer {
    static constexpr std::uint64_t window = 1024;
    static constexpr unsigned most_words_in_step = 40;

    Mapping memory;
    Address path_end{};  // where a check fails; the steps before the next check lie beyond
    Address accesses{};
    std::optional<models::Core> core;
};

// For the present plan, with the translator's lock. False if there is no memory.
[[nodiscard]] bool prepare_trace(Thread& thread);

// Reads and empties the trace of a thread that is marked in the cache, and goes on at `next`.
void end_trace(Thread& thread, Address next);

// Empties the trace, and makes room for no more than about this many steps.
void restart_trace(Thread& thread, std::uint64_t steps = UINT64_MAX);

}  // namespace tallis::translator
