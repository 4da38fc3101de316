// A branch predictor in the manner of TAGE and ITTAGE.
#pragma once

#include <array>
#include <cstdint>

#include "models/legs.hpp"

namespace tallis::models {

// Like a real front end, it predicts where each leg ends, so a branch that is not taken costs it
// nothing. It lives in zeroed memory.
class Predictor {
public:
    struct Miss {
        std::uint32_t turn;
        std::uint32_t bytes_back;  // not 0 for a conditional branch that was wrongly taken
    };

    // Calls `missed` for each branch that it gets wrong.
    template <typename Missed>
    void predict(const OpenLegs& open, const Legs& legs, Missed missed) {
#pragma GCC unroll 2
        for (std::size_t index = 0, size = open.size; index != size; ++index) {
            const Keys keys{open.starts[index], open.short_keys[index], open.long_keys[index]};
            std::uint32_t entry = place_of(0, keys).read();
#pragma GCC unroll 4
            for (unsigned level = 1; level < levels; ++level) {
                const std::uint32_t found = place_of(level, keys).read();
                entry = __builtin_expect_with_probability(found < foreign, 1, 0.5) ? found : entry;
            }
            if (entry != open.outcomes[index]) [[unlikely]]
                resolve(keys, open.outcomes[index], legs, open.indexes[index], missed);
        }
    }

private:
    static constexpr unsigned levels = 3;
    using Keys = std::array<std::uint32_t, levels>;

    // An entry is an outcome, and above it two bits of doubt. It is stored XORed with its key, so
    // another leg's reads as a larger number.
    static constexpr std::uint32_t doubt = 1U << outcome::bits;
    static constexpr std::uint32_t unproven = 3 * doubt;
    static constexpr std::uint32_t foreign = 4 * doubt;
    static constexpr std::uint32_t no_guess = 0;

    struct Place {
        std::uint32_t& stored;
        std::uint32_t key;

        [[nodiscard]] std::uint32_t read() const { return stored ^ key; }
        void write(std::uint32_t entry) const { stored = entry ^ key; }
    };

    [[gnu::always_inline]] Place place_of(unsigned level, const Keys& keys) {
        return {tables_[level == 0 ? 0 : 1][keys[level] % foreign], keys[level]};
    }

    // After a branch that was wrongly taken, the rest of the leg is predicted anew.
    template <typename Missed>
    [[gnu::always_inline]] void resolve(Keys keys, std::uint32_t outcome, const Legs& legs,
                                        std::size_t leg, Missed missed) {
        const std::uint32_t turn = legs.turns[leg];
        const bool is_indirect = outcome >= outcome::indirect;
        for (std::uint32_t length = legs.ends[kept_legs + leg] - keys[0];
             length < outcome::longest;) {
            const std::uint32_t guess = guess_and_learn(keys, outcome);
            if (guess == outcome) return;
            if (guess == no_guess || guess >= length) {
                if (is_indirect || Ending(turn & turn::ending_mask) == Ending::conditional)
                    missed(Miss{turn, 0});
                return;
            }
            length -= guess;
            outcome = is_indirect ? outcome : length;
            for (std::uint32_t& key : keys) key += guess;
            missed(Miss{turn, length});
        }
    }

    // The longest history with a proven entry gives the guess. A new one must first be right.
    [[gnu::always_inline]] std::uint32_t guess_and_learn(const Keys& keys, std::uint32_t outcome) {
        unsigned level = 0;
        unsigned longest = 0;
#pragma GCC unroll 4
        for (unsigned longer = 1; longer < levels; ++longer) {
            const Place place = place_of(longer, keys);
            const std::uint32_t entry = place.read();
            const std::uint32_t tried = outcome + (entry == outcome + unproven ? doubt : unproven);
            place.write(entry / doubt == unproven / doubt ? tried : entry);
            level = entry < unproven ? longer : level;
            longest = entry < foreign ? longer : longest;
        }
        const Place provider = place_of(level, keys);
        const std::uint32_t entry = provider.read();
        const std::uint32_t guess = entry < foreign ? entry % doubt : no_guess;
        if (guess == outcome || provider.stored == 0) {
            provider.write(outcome);
            return guess;
        }
        provider.write(entry < 2 * doubt ? entry + doubt : outcome + (guess != no_guess ? 2 * doubt : 0));
        if (longest + 1 != levels) place_of(longest + 1, keys).write(outcome + unproven);
        return guess;
    }

    std::array<std::array<std::uint32_t, foreign>, 2> tables_;  // the longer histories share one
};

}  // namespace tallis::models
