// A core's caches and TLBs, and the way of each line through them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "models/arena.hpp"
#include "models/geometry.hpp"
#include "models/notes.hpp"
#include "models/passes.hpp"
#include "models/trace.hpp"

namespace tallis::models {

class Hierarchy {
public:
    // Lays out its tables in `arena`.
    Hierarchy(const Geometry& geometry, const Passes& passes, Arena& arena);

    void begin_trace(const Trace& trace, Needs needs, Notes& notes);
    // For each block of the trace in turn.
    void touch(const Steps& steps, bool is_last);

private:
    struct Tables;

    void touch_code(const Steps& steps);
    void touch_data(std::size_t end);
    std::size_t list_group(std::size_t index);
    void list_bytes(std::uint64_t address, std::uint64_t size, std::size_t index);
    void leave_misses(const Requests& lines, unsigned shift, const Cache& first, Requests& misses);
    void pass_down_data(std::size_t words_done);
    void merge_misses(std::size_t words_done);
    void go_lower(Requests& misses);
    void mark_streams(Requests& misses);
    void note_misses(Finding first, const Requests& misses);
    void note_stalls(std::size_t level, const Requests& misses);

    const Passes* passes_;
    Tables* tables_;

    // Of the trace in hand.
    const Trace* trace_ = nullptr;
    Needs needs_;
    Notes* notes_ = nullptr;
    std::size_t first_step_ = 0;  // of its block in hand
    std::size_t words_done_ = 0;  // before that block
    std::size_t code_misses_done_ = 0;
};

}  // namespace tallis::models
