// One modelled core: its caches, TLBs and branch predictor, driven by a trace.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/caches.hpp"
#include "models/measures.hpp"
#include "models/predictor.hpp"
#include "models/trace.hpp"

namespace tallis::models {

// Told where in a trace each finding came from.
class Witness {
public:
    enum class Place : std::uint8_t {
        first_line,   // of a step's code
        second_line,  //
        branch,       // at a step's end
        word,         // of the access stream
    };

    virtual void found(Finding finding, unsigned amount, Place place, std::size_t index) = 0;

protected:
    ~Witness() = default;
};

// How a trace is cut into pieces makes no difference to the findings.
class Core {
public:
    static constexpr std::size_t most_steps = 1U << 14U;

    // Lays out its tables in `arena`.
    Core(const Geometry& geometry, Needs needs, Arena& arena);

    [[nodiscard]] Needs needs() const { return needs_; }
    // Keeps what the models that were running have learnt.
    void set_needs(Needs needs) { needs_ = needs; }

    Findings run(const Trace& trace, Witness* witness = nullptr);

private:
    // A first level, with the time that orders its lines.
    struct Front {
        FirstCache cache;
        unsigned bits = 0;
        std::uint64_t now = 0;
        std::uint64_t latest = 0;  // the line of code that is running
    };

    struct Where {
        Witness::Place place;
        std::size_t index;
    };

    // It waits for the accesses before it, since the lower levels hold both code and data.
    struct CodeMiss {
        std::uint64_t line;
        std::uint32_t step;
        Witness::Place place;
    };

    enum class Unit : std::uint8_t { cache, tlb };

    template <bool fetches, bool predicts>
    void follow_path(Front& front, Unit unit);
    void miss_code(Unit unit, std::uint64_t line, Where where);
    void mispredict(Finding finding, std::size_t step);

    void touch_data_between_code_misses();
    std::size_t touch_data(Front& front, Unit unit, std::size_t index, std::size_t end);
    std::size_t touch_slowly(Front& front, Unit unit, std::size_t index);
    void touch_repeatedly(Front& front, Unit unit, std::size_t index);
    void touch_scattered(Front& front, Unit unit, std::size_t index);
    void touch_bytes(Front& front, Unit unit, std::uint64_t word, std::uint64_t address,
                     std::uint64_t size, std::size_t index);

    void go_lower(Request request, std::uint64_t line, Where where);
    bool continues_stream(std::uint64_t line);
    void note(Finding finding, unsigned amount, Where where);

    Needs needs_;
    Front l1i_;
    Front l1d_;
    Front itlb_;
    Front dtlb_;
    LowerCache l2_;
    LowerCache l3_;
    Predictor predictor_;
    std::uint64_t history_ = 0;
    std::array<std::uint64_t, 64> streams_{};  // the latest miss in each of some pages

    // Of the trace in hand.
    const Trace* trace_ = nullptr;
    Witness* witness_ = nullptr;
    Findings findings_{};
    CodeMiss* code_misses_ = nullptr;
    std::size_t code_miss_count_ = 0;
};

}  // namespace tallis::models
