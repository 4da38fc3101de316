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
namespace {  // NOLINT(cert-dcl59-cpp, google-build-namespaces)

// An entry is a queue of ballots, each an outcome below a tag of its start.
constexpr unsigned ballot_bits = 21;
constexpr std::uint32_t ballot_mask = (1U << ballot_bits) - 1;
constexpr std::uint32_t outcome_mask = (1U << outcome::bits) - 1;

// By table, the latest first. The long history wins alone only if it is of one mind.
constexpr std::array<std::uint32_t, 9> vote_weights{2, 2, 2, 4, 3, 3, 7, 6, 5};
using Ballots = std::array<Lanes, vote_weights.size()>;

inline Lanes tags_of(Lanes starts) {
    const Lanes hashes = starts * hash_base >> (32 - ballot_bits + outcome::bits);
    return (hashes == 0 ? each(1) : hashes) << outcome::bits;
}

// Keeps what each leg found in the tables. No entry depends on a guess, so all can be done first.
template <typename Tables>
void cast_ballots(OpenLegs& open, Tables& tables) {
    const std::size_t size = open.size;
    for_vectors(size, [&](std::size_t leg, Mask /*valid*/) {
        store(&open.ballots[leg], tags_of(load(&open.keys[0][leg])) | load(&open.outcomes[leg]));
    });
    for (std::size_t leg = 0; leg != size; ++leg) {
        const std::uint64_t ballot = open.ballots[leg];
#pragma GCC unroll 3
        for (std::size_t table = 0; table != tables.size(); ++table) {
            std::uint64_t& entry = tables[table][open.keys[table][leg] % tables[table].size()];
            open.found[table][leg] = std::exchange(entry, entry << ballot_bits | ballot);
        }
    }
}

inline void unpack_ballots(const OpenLegs& open, std::size_t leg, std::size_t table, Ballots& ballots) {
    const Lanes low = halves_of<0>(&open.found[table][leg]);
    const Lanes high = halves_of<1>(&open.found[table][leg]);
    ballots[3 * table] = low & ballot_mask;
    ballots[3 * table + 1] = (low >> ballot_bits | high << (32 - ballot_bits)) & ballot_mask;
    ballots[3 * table + 2] = high >> (2 * ballot_bits - 32) & ballot_mask;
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
    cast_ballots(open, tables);
    std::size_t rest = 0;
    std::size_t missed = wrong.size;
    for_vectors(open.size, [&](std::size_t leg, Mask valid) {
        const Lanes own = load(&open.ballots[leg]);
        Ballots ballots;
        unpack_ballots(open, leg, 2, ballots);
        if ((differing((ballots[6] ^ own) | (ballots[7] ^ own) | (ballots[8] ^ own), Lanes{}) & valid) == 0)
            return;
        unpack_ballots(open, leg, 1, ballots);
        unpack_ballots(open, leg, 0, ballots);
        const Lanes winners = winners_of(ballots, own);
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
#pragma GCC unroll 3
        for (Column<Steps::capacity>& keys : open.keys)
            store(&keys[rest], packed(goes_on, load(&keys[leg]) + guesses));
        store(&open.outcomes[rest],
              packed(goes_on, outcomes > outcome::longest ? outcomes : direct_outcomes(left)));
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
        if (valid != all) depths = each(depths[count_of(valid) - 1]);
    });
    paired.depth = depths[width - 1];
    exchange_each(paired.stack.data(), paired.return_addresses.data(), paired.slots.data(), size);
    std::size_t missed = wrong.size;
    for_vectors(size, [&](std::size_t index, Mask valid) {
        const Lanes turns = load(&paired.turns[index]);
        const Lanes errors = load(&paired.slots[index]) ^ load(&paired.return_addresses[index]);
        const Mask failed = differing(errors & -ends_in<Ending::near_return>(turns), Lanes{}) & valid;
        if (failed == 0) return;
        store(&wrong.turns[missed], packed(failed, turns));
store(&wrong.bytes_back[missed], Lanes{});
        missed += count_of(failed);
    });
    wrong.size = missed;
}

[[gnu::flatten]] inline void predict(OpenLegs& open, ReturnStack& paired, Predictor& predictor, WrongTurns& wrong) {
wrong.size = 0;
follow_returns(paired, wrong);
    vote(open, predictor.for_legs, wrong);
    vote(open, predictor.for_rests, wrong);
}

}  // namespace
}  // namespace tallis::models
