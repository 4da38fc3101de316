// The passes that turn steps into legs, and pick out those that the predictor must see.
#pragma once

#include "models/legs.hpp"
#include "models/passes/lanes.hpp"

namespace tallis::models {
namespace {

[[gnu::flatten]] inline void sum_words(const Steps& steps, std::uint32_t* sums) {
    Lanes sum{};
    for (std::size_t step = 0, size = steps.size; step < size; step += width) {
        sum =
            running_sums(sum, halves_of<1>(&steps.stretches[step]) >> (Stretch::words_shift - 32));
        store(sums + step, sum);
    }
}

// Not 0 where a turn has one of these endings.
template <Ending... endings>
Lanes ends_in(Lanes turns) {
    return each(((1U << static_cast<unsigned>(endings)) | ...)) >> (turns & turn::ending_mask) & 1;
}

inline Lanes direct_outcomes(Lanes lengths) {
    return lengths < outcome::longest ? lengths : each(outcome::longest);
}

inline void find_turns(const Steps& steps, Legs& legs) {
    std::size_t size = 0;
    Lanes numbers = (lane_numbers + steps.first) << turn::step_shift;
    Lanes starts = halves_of<0>(steps.stretches.data());
    for_vectors(steps.size, [&](std::size_t step, Mask valid) {
        const Lanes fields = halves_of<1>(&steps.stretches[step]);
        const Lanes later_starts = halves_of<0>(&steps.stretches[step + width]);
        const Lanes nexts = lanes_from<1>(starts, later_starts);
        const Lanes ends =
            starts + (fields >> (Stretch::last_byte_shift - 32) & (Stretch::most_bytes - 1)) + 1;
        const Lanes endings = fields >> (Stretch::ending_shift - 32) & turn::ending_mask;
        const Mask taken =
            differing((nexts ^ ends) | endings / static_cast<unsigned>(Ending::jump), Lanes{}) &
            valid;
        store(&legs.ends[kept_legs + size], packed(taken, ends));
        store(&legs.nexts[kept_legs + size], packed(taken, nexts));
        store(&legs.turns[size], packed(taken, numbers | endings));
        size += count_of(taken);
        numbers += width << turn::step_shift;
        starts = later_starts;
    });
    legs.size = size;
}

// A history's hash is a polynomial in its turns. With each divided by the power for its place,
// any history is the difference of two running sums, times the power for its own place.
inline constexpr std::uint32_t hash_base = 0x9e37'79bb;
inline constexpr std::uint32_t inverse_base = [] {
    std::uint32_t inverse = hash_base;
    while (inverse * hash_base != 1) inverse *= 2 - inverse * hash_base;
    return inverse;
}();

template <std::uint32_t base>
constexpr auto powers = [] {
    Column<kept_legs + Steps::capacity> found{};
    std::uint32_t power = 1;
    for (std::uint32_t& place : found) place = power *= base;
    return found;
}();

inline void sum_turns(Legs& legs) {
    Lanes sum{};
    for (std::size_t index = 0, size = kept_legs + legs.size; index < size; index += width) {
        const Lanes turns = load(&legs.ends[index]) + load(&legs.nexts[index]) * 0x85eb'ca6a;
        sum = running_sums(sum, turns * load(&powers<inverse_base>[index]));
        store(&legs.sums[index + 1], sum);
    }
}

inline Lanes history_of(const Legs& legs, std::size_t leg, std::size_t length) {
    const std::uint32_t* const sums = &legs.sums[kept_legs + leg];
    const Lanes hash = (load(sums) - load(sums - length)) * load(&powers<hash_base>[leg]);
    return hash << 16U | hash >> 16U;  // the top half is the better mixed, and becomes the index
}

// A predictor's entry is a queue of ballots, each an outcome below a tag of its start.
inline constexpr unsigned ballot_bits = 21;
inline constexpr std::uint32_t ballot_mask = (1U << ballot_bits) - 1;
inline constexpr std::uint32_t outcome_mask = (1U << outcome::bits) - 1;

inline Lanes ballots_of(Lanes starts, Lanes outcomes) {
    const Lanes tags = starts * hash_base >> (32 - ballot_bits + outcome::bits);
    return (tags == 0 ? each(1) : tags) << outcome::bits | outcomes;
}

// Whether a leg and its long history are not those of a period before.
inline Mask leaves_loop(const Legs& legs, std::size_t leg) {
    const auto sum_to = [&](std::size_t last) {
        return load(&legs.sums[last + 1]) - load(&legs.sums[last - long_history]);
    };
    return differing(sum_to(kept_legs + leg) * powers<hash_base>[loop_period - 1],
                     sum_to(kept_legs + leg - loop_period));
}

// Returns the legs whose start has not always had this outcome.
inline Mask learn_sole_outcomes(Legs& legs, Lanes starts, Lanes outcomes, Mask valid) {
    const Lanes indexes = starts % std::uint32_t{std::tuple_size_v<decltype(legs.sole_outcomes)>};
    const Lanes marked = outcomes | 1U << outcome::bits;
    const Lanes known = looked_up(legs.sole_outcomes.data(), indexes);
    unsigned open = differing(known, marked) & valid;
    if ((open & differing(known, each(Legs::varied))) == 0) [[likely]]
        return static_cast<Mask>(open);
    open = 0;
    for (unsigned lane = 0; lane != width; ++lane) {
        std::uint32_t& sole = legs.sole_outcomes[indexes[lane]];
        if ((valid >> lane & 1U) == 0 || sole == marked[lane]) continue;
        sole = sole == Legs::unseen ? marked[lane] : Legs::varied;
        open |= 1U << lane;
    }
    return static_cast<Mask>(open);
}

[[gnu::flatten]] inline void list_legs(const Steps& steps, Legs& legs, OpenLegs& open,
                                       ReturnStack& paired) {
    using enum Ending;
    find_turns(steps, legs);
    sum_turns(legs);
    std::size_t open_size = 0;
    std::size_t paired_size = 0;
    for_vectors(legs.size, [&](std::size_t leg, Mask valid) {
        const Lanes starts = load(&legs.nexts[kept_legs + leg - 1]);
        const Lanes nexts = load(&legs.nexts[kept_legs + leg]);
        const Lanes ends = load(&legs.ends[kept_legs + leg]);
        const Lanes turns = load(&legs.turns[leg]);

        const Mask pairing =
            differing(ends_in<call, indirect_call, near_return>(turns), Lanes{}) & valid;
        store(&paired.return_addresses[paired_size],
              packed(pairing, ends_in<near_return>(turns) != 0 ? nexts : ends));
        store(&paired.turns[paired_size], packed(pairing, turns));
        paired_size += count_of(pairing);

        const auto novel = static_cast<Mask>(leaves_loop(legs, leg) & valid);
        if (novel == 0) return;
        const Lanes lengths = ends - starts;
        const Lanes outcomes =
            ends_in<indirect_jump, indirect_call>(turns) != 0
                ? (ends + nexts * hash_base) * hash_base >> (32 - outcome::bits) | outcome::indirect
                : direct_outcomes(lengths);
        const Mask chosen = learn_sole_outcomes(legs, starts, outcomes, novel);
        const auto append = [&](Column<Steps::capacity>& column, Lanes lanes) {
            store(&column[open_size], packed(chosen, lanes));
        };
        append(open.keys[0], starts);
        append(open.keys[1], starts + history_of(legs, leg, short_history));
        append(open.keys[2], starts + history_of(legs, leg, long_history));
        append(open.ballots, ballots_of(starts, outcomes));
        append(open.lengths, lengths);
        append(open.turns, turns);
        open_size += count_of(chosen);
    });
    open.size = open_size;
    paired.size = paired_size;
}

}  // namespace
}  // namespace tallis::models
