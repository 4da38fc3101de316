// The models' inner loops. Each goes over a list, without a branch that the host could miss.
#pragma once

#include <cstddef>
#include <cstdint>

#include "models/cache.hpp"
#include "models/legs.hpp"

namespace tallis::models {

struct Passes {
    // These append each line that differs from the one before it. An origin is twice the index of
    // its step or word, plus one for a second line.
    void (*list_code)(const Steps& steps, std::uint32_t& latest_key, Requests& lines);
    // Stops short of a word that opens a group or may span three lines. Returns how many it took.
    std::size_t (*list_data)(const std::uint64_t* words, std::size_t count, std::size_t first_index,
                             Requests& lines);

    // Drops the low `shift` bits of each key, and many of the requests that could change nothing.
    void (*thin_out)(const Requests& all, unsigned shift, const Cache& cache, Requests& rest);
    // Leaves the misses.
    void (*ask)(const Cache& cache, Requests& requests, Workspace& workspace);

    // Writes how many words there are up to each step's end.
    void (*sum_words)(const Steps& steps, std::uint32_t* sums);
    void (*list_legs)(const Steps& steps, Legs& legs, OpenLegs& open, ReturnStack& paired);
    void (*predict)(OpenLegs& open, ReturnStack& paired, Predictor& predictor, WrongTurns& wrong);
};

// One source, compiled for three kinds of processor. All give the same findings.
extern const Passes avx_passes;
extern const Passes avx2_passes;
extern const Passes avx512_passes;

}  // namespace tallis::models
