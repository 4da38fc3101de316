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
        start,  // of a step
        end,    //
        word,   // of the access stream
    };

    virtual void found(Finding finding, unsigned amount, Place place, std::size_t index) = 0;

protected:
    ~Witness() = default;
};

// How a trace is divided into runs makes no difference to the findings.
class Core {
public:
    static constexpr std::size_t most_steps = 1U << 14U;

    // Lays out its tables in `arena`.
    Core(const Geometry& geometry, Needs needs, Arena& arena);

    // Keeps what the models that were running have learnt.
    void set_needs(Needs needs) { needs_ = needs; }

    Findings run(const Trace& trace, Witness* witness = nullptr);

private:
    // A first level, with the time that orders its lines.
    struct Front {
        std::uint64_t now;
        std::uint64_t latest;  // the line of code that is running
        FirstCache cache;
    };

    struct Where {
        Witness::Place place;
        std::size_t index;
    };

    // The path's loop only lists these, since a call would cost it its registers. A miss for code
    // must also wait for the accesses before it, as the lower levels hold both.
    struct Mishap {
        std::uint64_t line;
        const std::uint32_t* step;
        Finding finding;
        Witness::Place place;
    };

    struct Tables {
        std::uint64_t history;
        std::array<std::uint64_t, 64> streams;  // the latest miss in each of some pages
        Front l1i;
        Front l1d;
        Front itlb;
        Front dtlb;
        Predictor predictor;
        std::array<Mishap, 3 * most_steps> mishaps;
    };

    enum class Unit : std::uint8_t { none, cache, tlb };
    static constexpr unsigned bits_of(Unit unit) {
        return unit == Unit::tlb ? page_bits : line_bits;
    }

    template <Unit unit, bool predicts>
    std::span<const Mishap> follow_path();
    void note_mishaps(std::span<const Mishap> mishaps, bool touches_data);

    template <Unit unit>
    std::size_t touch_data(std::size_t index, std::size_t end);
    template <Unit unit>
    std::size_t touch_group(std::size_t index);
    template <Unit unit>
    void touch_bytes(std::uint64_t word, std::uint64_t address, std::uint64_t size,
                     std::size_t index);

    void go_lower(Request request, std::uint64_t line, Where where);
    bool continues_stream(std::uint64_t line);
    void note(Finding finding, unsigned amount, Where where);

    Needs needs_;
    Tables* tables_;
    LowerCache l2_;
    LowerCache l3_;

    // Of the trace in hand.
    const Trace* trace_ = nullptr;
    Witness* witness_ = nullptr;
    Findings findings_{};
};

}  // namespace tallis::models
