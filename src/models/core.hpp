// One modelled core: its caches, TLBs and branch predictor, driven by a trace.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/arena.hpp"
#include "models/geometry.hpp"
#include "models/measures.hpp"
#include "models/passes.hpp"
#include "models/trace.hpp"

namespace tallis::models {

// Told where in a trace each finding came from.
class Witness {
public:
    enum class Place : std::uint8_t {
        start,   // of a step
        end,     //
        branch,  // in a step or shortly before it
        word,    // of the access stream
    };

    struct Where {
        Place place;
        std::size_t index;
        std::uint32_t bytes_back = 0;  // from the end of the step to that of the branch
    };

    virtual void found(Finding finding, unsigned amount, const Where& where) = 0;

protected:
    ~Witness() = default;
};

// How a trace is divided into runs makes no difference to the findings.
class Core {
public:
    static constexpr std::size_t most_steps = 1U << 14U;

    // Lays out its tables in `arena`.
    Core(const Geometry& geometry, Needs needs, const Passes& passes, Arena& arena);

    // Keeps what the models that were running have learnt.
    void set_needs(Needs needs) { needs_ = needs; }

    Findings run(const Trace& trace, Witness* witness = nullptr);

private:
    using Where = Witness::Where;
    struct Tables;

    void fetch_steps(std::size_t first, std::size_t end);
    void predict();
    void touch_code();
    void touch_data(std::size_t end);
    std::size_t list_group(std::size_t index);
    void list_bytes(std::uint64_t address, std::uint64_t size, std::size_t index);
    void pass_down_data(std::size_t words_done);
    void go_lower(Requests& misses);
    void mark_streams(Requests& misses);
    void note_misses(Finding first, const Requests& misses);
    void note_stalls(std::size_t level, const Requests& misses);
    void note(Finding finding, unsigned amount, const Where& where);

    Needs needs_;
    const Passes* passes_;
    Tables* tables_;

    // Of the trace in hand.
    const Trace* trace_ = nullptr;
    Witness* witness_ = nullptr;
    Findings findings_{};
    std::size_t words_done_ = 0;
    std::size_t code_misses_done_ = 0;
};

}  // namespace tallis::models
