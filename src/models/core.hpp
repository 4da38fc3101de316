// One modelled core: its caches, TLBs and branch predictor, driven by a trace.
#pragma once

#include <cstddef>

#include "models/arena.hpp"
#include "models/geometry.hpp"
#include "models/hierarchy.hpp"
#include "models/notes.hpp"
#include "models/passes.hpp"
#include "models/trace.hpp"

namespace tallis::models {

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
    struct Tables;

    void fetch_steps(const Trace& trace, std::size_t first, std::size_t end);
    void predict(Notes& notes);

    Needs needs_;
    const Passes* passes_;
    Tables* tables_;
    Hierarchy hierarchy_;
};

}  // namespace tallis::models
