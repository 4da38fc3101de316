// The branch predictor. Like a real front end, it guesses where each leg ends, so a branch that is
// not taken costs it nothing. Three tables hold the last three outcomes of a start: under no
// history, a short one and a long one. These vote, and the longer histories weigh more.
#pragma once

#include <array>
#include <cstdint>

#include "models/legs.hpp"
#include "models/passes/lanes.hpp"
#include "models/passes/turns.hpp"

namespace tallis::models {
namespace {

// By table, the latest first. The long history wins alone only if it is of one mind.
inline constexpr std::array<std::uint32_t, 9> vote_weights{2, 2, 2, 4, 3, 3, 7, 6, 5};
using Ballots = std::array<Lanes, vote_weights.size()>;

// Keeps what each leg found. No entry depends on a guess, so all can be done before the vote.
template <std::size_t... history, typename Tables>
void cast_ballots(OpenLegs& open, Tables& tables) {
#pragma GCC unroll 2
    for (std::size_t leg = 0, size = open.size; leg != size; ++leg) {
        const std::uint64_t ballot = open.ballots[leg];
        const auto cast = [&](std::size_t table) {
            std::uint64_t& entry = tables[table][open.keys[table][leg] % tables[table].size()];
            open.found[table][leg] = std::exchange(entry, entry << ballot_bits | ballot);
        };
        (cast(history), ...);
    }
}

inline std::array<Lanes, 3> ballots_in(Lanes low, Lanes high) {
    return {low & ballot_mask, (low >> ballot_bits | high << (32 - ballot_bits)) & ballot_mask,
            high >> (2 * ballot_bits - 32) & ballot_mask};
}

// The shorter histories see only what the long one is not sure of.
inline void drop_foreseen(OpenLegs& open) {
    std::size_t rest = 0;
    for_vectors(open.size, [&](std::size_t leg, Mask valid) {
        const Lanes low = halves_of<0>(&open.found[2][leg]);
        const Lanes high = halves_of<1>(&open.found[2][leg]);
        const Lanes own = load(&open.ballots[leg]);
        const auto [first, second, third] = ballots_in(low, high);
        const auto kept = static_cast<Mask>(
            differing((first ^ own) | (second ^ own) | (third ^ own), Lanes{}) & valid);
        if (kept == 0) return;
        store(&open.long_lows[rest], packed(kept, low));
        store(&open.long_highs[rest], packed(kept, high));
#pragma GCC unroll 6
        for (auto* column : {open.keys.data(), &open.keys[1], &open.keys[2], &open.ballots,
                             &open.lengths, &open.turns})
            store(&(*column)[rest], packed(kept, load(&(*column)[leg])));
        rest += count_of(kept);
    });
    open.size = rest;
}

inline Ballots ballots_for(const OpenLegs& open, std::size_t leg) {
    const auto found_in = [&](std::size_t table) {
        return ballots_in(halves_of<0>(&open.found[table][leg]),
                          halves_of<1>(&open.found[table][leg]));
    };
    const std::array none = found_in(0);
    const std::array shorter = found_in(1);
    const std::array longer = ballots_in(load(&open.long_lows[leg]), load(&open.long_highs[leg]));
    return {none[0],    none[1],   none[2],   shorter[0], shorter[1],
            shorter[2], longer[0], longer[1], longer[2]};
}

// With no ballot of its own, a leg gets one that no outcome equals.
inline Lanes winners_of(const Ballots& ballots, Lanes own) {
    Lanes winners = each(UINT32_MAX);
    Lanes most{};
#pragma GCC unroll 4
    for (const std::size_t candidate : {6U, 3U, 0U, 1U}) {
        Lanes votes{};
#pragma GCC unroll 9
        for (std::size_t voter = 0; voter != ballots.size(); ++voter)
            votes = ballots[voter] == ballots[candidate] ? votes + vote_weights[voter] : votes;
        votes = (ballots[candidate] ^ own) <= outcome_mask ? votes : Lanes{};
        winners = votes > most ? ballots[candidate] : winners;
        most = votes > most ? votes : most;
    }
    return winners;
}

// Leaves in `open` the rest of each leg after a branch that was wrongly taken.
template <typename Tables>
void vote(OpenLegs& open, Tables& tables, WrongTurns& wrong) {
    cast_ballots<2>(open, tables);
    drop_foreseen(open);
    cast_ballots<0, 1>(open, tables);
    std::size_t rest = 0;
    std::size_t missed = wrong.size;
    for_vectors(open.size, [&](std::size_t leg, Mask valid) {
        const Lanes own = load(&open.ballots[leg]);
        const Lanes winners = winners_of(ballots_for(open, leg), own);
        const Lanes guesses = winners & outcome_mask;
        const Lanes lengths = load(&open.lengths[leg]);
        const Lanes turns = load(&open.turns[leg]);
        const Lanes outcomes = own & outcome_mask;
        const Lanes left = guesses < direct_outcomes(lengths) ? lengths - guesses : Lanes{};

        // Where a direct jump or call leads is known as it is decoded.
        using enum Ending;
        const auto failed = static_cast<Mask>(
            differing(winners, own) & valid &
            differing(left | ends_in<conditional, indirect_jump, indirect_call>(turns), Lanes{}));
        store(&wrong.turns[missed], packed(failed, turns));
        store(&wrong.bytes_back[missed], packed(failed, left));
        missed += count_of(failed);

        const auto goes_on = static_cast<Mask>(failed & differing(left, Lanes{}));
        const Lanes rest_outcomes = outcomes > outcome::longest ? outcomes : direct_outcomes(left);
        store(&open.ballots[rest],
              packed(goes_on, ballots_of(load(&open.keys[0][leg]) + guesses, rest_outcomes)));
#pragma GCC unroll 3
        for (Column<Steps::capacity>& keys : open.keys)
            store(&keys[rest], packed(goes_on, load(&keys[leg]) + guesses));
        store(&open.lengths[rest], packed(goes_on, left));
        store(&open.turns[rest], packed(goes_on, turns));
        rest += count_of(goes_on);
    });
    open.size = rest;
    wrong.size = missed;
}

inline void follow_returns(ReturnStack& paired, WrongTurns& wrong) {
    const std::size_t size = paired.size;
    Lanes depths = each(paired.depth);
    for_vectors(size, [&](std::size_t index, Mask valid) {
        const Lanes returns = ends_in<Ending::near_return>(load(&paired.turns[index]));
        depths = running_sums(depths, 1 - 2 * returns);
        store(&paired.slots[index], (depths + returns) % std::uint32_t{ReturnStack::most_depth});
        store(&paired.pushed[index], load(&paired.return_addresses[index]) & (returns - 1));
        if (valid != all) depths = each(depths[count_of(valid) - 1]);
    });
    paired.depth = depths[width - 1];
    exchange_each(paired.stack.data(), paired.pushed.data(), paired.slots.data(), size);
    std::size_t missed = wrong.size;
    for_vectors(size, [&](std::size_t index, Mask valid) {
        const Lanes turns = load(&paired.turns[index]);
        const Lanes errors = load(&paired.slots[index]) ^ load(&paired.return_addresses[index]);
        const Mask failed =
            differing(errors & -ends_in<Ending::near_return>(turns), Lanes{}) & valid;
        if (failed == 0) return;
        store(&wrong.turns[missed], packed(failed, turns));
        store(&wrong.bytes_back[missed], Lanes{});
        missed += count_of(failed);
    });
    wrong.size = missed;
}

[[gnu::flatten]] inline void predict(OpenLegs& open, ReturnStack& paired, Predictor& predictor,
                                     WrongTurns& wrong) {
    wrong.size = 0;
    follow_returns(paired, wrong);
    vote(open, predictor.for_legs, wrong);
    for (std::size_t rest = 0; open.size != 0 && rest != Predictor::most_rests; ++rest)
        vote(open, predictor.for_rests[rest], wrong);
}

}  // namespace
}  // namespace tallis::models
