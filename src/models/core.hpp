// One modelled core: its caches, TLBs and branch predictor, driven by a trace.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/arena.hpp"
#include "models/geometry.hpp"
#include "models/measures.hpp"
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
    Core(const Geometry& geometry, Needs needs, Arena& arena);

    // Keeps what the models that were running have learnt.
    void set_needs(Needs needs) { needs_ = needs; }

    Findings run(const Trace& trace, Witness* witness = nullptr);

private:
    using Where = Witness::Where;
    struct Front;
    struct CodeMiss;
    struct Turn;
    struct Tables;
    enum class Unit : std::uint8_t { none, cache, tlb };

    static constexpr unsigned bits_of(Unit unit) {
        return unit == Unit::tlb ? page_bits : line_bits;
    }
    template <Unit unit, bool lists_turns>
    std::span<const Turn> follow_path();
    template <Unit unit>
    void fetch(std::uint64_t line, std::uint64_t now, std::size_t step, std::uint32_t words_before);
    void count_fetches();
    void predict(std::span<const Turn> turns);
    void mispredict(const Turn& turn, std::uint32_t start, std::uint64_t history,
                    bool is_wrong_return);
    template <Unit unit>
    void touch_data();
    template <Unit unit>
    std::size_t touch_slowly(std::size_t index, std::uint64_t now);
    template <Unit unit>
    std::size_t touch_group(std::size_t index);
    template <Unit unit>
    void touch_bytes(std::uint64_t word, std::uint64_t address, std::uint64_t size,
                     std::size_t index);
    void pass_down_code_misses(std::size_t words_done);
    void go_lower(Request request, std::uint64_t line, const Where& where);
    bool continues_stream(std::uint64_t line);
    void note(Finding finding, unsigned amount, const Where& where);

    Needs needs_;
    Tables* tables_;

    // Of the trace in hand.
    const Trace* trace_ = nullptr;
    Witness* witness_ = nullptr;
    Findings findings_{};
    CodeMiss* next_code_miss_ = nullptr;
    CodeMiss* code_misses_end_ = nullptr;
};

}  // namespace tallis::models
