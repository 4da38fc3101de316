// A branch predictor in the manner of TAGE and ITTAGE, with a return stack.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "models/trace.hpp"

namespace tallis::models {

// Straight code, from where one branch led up to the next that is taken. These are the low halves
// of addresses.
struct Leg {
    std::uint32_t start;
    std::uint32_t end;
    std::uint32_t next;
    Ending ending;
};

// Like a real front end, it predicts where each leg ends, so a branch that is not taken costs it
// nothing. It lives in zeroed memory.
class Predictor {
public:
    // What changes with every leg, apart from the tables so that a loop can keep it in registers.
    struct Course {
        std::uint64_t history;  // of the last 64 legs
        std::uint32_t start;
        std::uint32_t depth;

        void follow(const Leg& leg) {
            history = history * 2 + leg.end;
            start = leg.next;
        }
    };

    // These two are for every leg. They do not branch on its kind, or on which table knows it, as
    // the host would often miss that. Each is 0 if all is as foreseen.
    [[gnu::always_inline]] std::uint32_t return_error(const Leg& leg, Course& course) {
        const auto kind = static_cast<std::size_t>(leg.ending);
        const std::uint32_t error =
            (returns_[course.depth] ^ leg.next) & by_ending.return_mask[kind];
        returns_[(course.depth + 1) % return_slots] = leg.end;
        course.depth = (course.depth + by_ending.depth_change[kind]) % return_slots;
        return error;
    }
    [[gnu::always_inline]] std::uint64_t doubt_about(const Leg& leg, std::uint64_t history) {
        std::uint64_t entry = place_of(0, leg.start, history).read();
#pragma GCC unroll 4
        for (unsigned level = 1; level < levels; ++level) {
            const std::uint64_t found = place_of(level, leg.start, history).read();
            entry = __builtin_expect_with_probability(found < foreign, 1, 0.5) ? found : entry;
        }
        return entry ^ outcome_of(leg);
    }

    // For a leg that there is doubt about. Calls `missed(ending, end)` for each branch that it gets
    // wrong. After one that was wrongly taken, the rest of the leg is predicted anew.
    template <typename Missed>
    void resolve(Leg leg, std::uint64_t history, Missed missed) {
        const std::uint32_t outcome = outcome_of(leg);
        while (leg.end - leg.start < longest_leg) {
            const std::optional<std::uint32_t> guess = guess_and_learn(leg.start, history, outcome);
            if (guess == outcome) return;
            const std::uint32_t length = guess ? *guess - leg.start : 0;
            if (length == 0 || length >= leg.end - leg.start) {
                if (leg.ending == Ending::conditional || outcome != leg.end)
                    missed(leg.ending, leg.end);
                return;
            }
            leg.start += length;
            missed(Ending::conditional, leg.start);
        }
    }

private:
    static constexpr std::array<unsigned, 3> history_lengths{0, 14, 64};
    static constexpr unsigned levels = history_lengths.size();
    static constexpr unsigned index_bits = 15;
    static constexpr std::uint32_t return_slots = 32;
    static constexpr std::uint32_t longest_leg = 1U << 14U;

    // An entry is an outcome, and above it two bits of doubt. It is stored XORed with its hash, so
    // another leg's reads as a far larger number.
    static constexpr std::uint64_t doubt = std::uint64_t{1} << 32U;
    static constexpr std::uint64_t unproven = 3 * doubt;
    static constexpr std::uint64_t foreign = 4 * doubt;

    struct Place {
        std::uint64_t& stored;
        std::uint64_t hash;

        [[nodiscard]] std::uint64_t read() const { return stored ^ hash; }
        void write(std::uint64_t entry) const { stored = entry ^ hash; }
    };

    struct ByEnding {
        std::array<std::uint32_t, 7> return_mask;
        std::array<std::uint32_t, 7> target_mask;
        std::array<std::uint32_t, 7> depth_change;
    };
    static constexpr ByEnding by_ending{.return_mask{0, 0, 0, 0, 0, 0, UINT32_MAX},
                                        .target_mask{0, 0, 0, 0, UINT32_MAX, UINT32_MAX, 0},
                                        .depth_change{0, 0, 0, 1, 0, 1, UINT32_MAX}};

    // Where the leg ends, and for an indirect branch also where that leads.
    static std::uint32_t outcome_of(const Leg& leg) {
        return leg.end + (leg.next & by_ending.target_mask[static_cast<std::size_t>(leg.ending)]);
    }

    [[gnu::always_inline]] Place place_of(unsigned level, std::uint32_t start,
                                          std::uint64_t history) {
        constexpr std::uint64_t mixer = 0x9e37'79b9'7f4a'7c15;
        const std::uint64_t hash = start * mixer;
        if (level == 0) return {base_[start % base_.size()], hash};
        // The shift drops the history that is too old.
        const std::uint64_t mixed = hash + (history * mixer << (64 - history_lengths[level]));
        return {tagged_[mixed >> (64 - index_bits)], mixed};
    }

    // The longest history with a proven entry gives the guess. A new one must first be right.
    [[gnu::always_inline]] std::optional<std::uint32_t> guess_and_learn(std::uint32_t start,
                                                                        std::uint64_t history,
                                                                        std::uint32_t outcome) {
        unsigned level = 0;
        unsigned longest = 0;
#pragma GCC unroll 4
        for (unsigned longer = 1; longer < levels; ++longer) {
            const Place place = place_of(longer, start, history);
            const std::uint64_t entry = place.read();
            const std::uint64_t tried = outcome + (entry == outcome + unproven ? doubt : unproven);
            place.write(entry / doubt == unproven / doubt ? tried : entry);
            level = entry < unproven ? longer : level;
            longest = entry < foreign ? longer : longest;
        }
        const Place provider = place_of(level, start, history);
        const std::uint64_t entry = provider.read();
        const std::optional guess =
            entry < foreign ? std::optional{static_cast<std::uint32_t>(entry)} : std::nullopt;
        const bool is_unused = provider.stored == 0;
        if (guess == outcome || is_unused) {
            provider.write(outcome);
            return guess;
        }
        provider.write(entry < 2 * doubt ? entry + doubt : outcome + (guess ? 2 * doubt : 0));
        if (longest + 1 != levels) place_of(longest + 1, start, history).write(outcome + unproven);
        return guess;
    }

    std::array<std::uint32_t, return_slots> returns_;  // the one above the top is not kept
    std::array<std::uint64_t, 1U << index_bits> tagged_;
    std::array<std::uint64_t, 1U << 16U> base_;
};

}  // namespace tallis::models
