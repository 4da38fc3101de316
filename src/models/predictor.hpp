// A branch predictor in the manner of TAGE and ITTAGE, with a return stack.
#pragma once

#include <array>
#include <cstdint>

namespace tallis::models {

// It lives in zeroed memory. A branch is known by the address after it. An outcome is 0 or 1 for
// a conditional jump, and the target's low half for an indirect one. Those that return a bool say
// whether it was foreseen.
class Predictor {
public:
    // The last 64 branches that were taken.
    static std::uint64_t after_taken(std::uint64_t history, std::uint64_t branch,
                                     std::uint64_t target) {
        return history * 2 + static_cast<std::uint8_t>(branch + target * 2);
    }

    // As in real cores, a branch that has always gone one way takes no room in the tagged table.
    [[gnu::always_inline]] bool resolve(std::uint64_t branch, std::uint32_t outcome,
                                        std::uint64_t history) {
        Entry& base = base_[branch % base_.size()];
        if (base.longest() == 0 && base.outcome == outcome) return true;

        // The longest history with a confident entry gives the guess. A new one must first be
        // right.
        Entry* provider = &base;
        unsigned length = base.longest();
        for (; length != 0; --length) {
            const auto [entry, tag] = place(length, branch, history);
            if (entry.tag != tag) continue;
            if (entry.confidence != 0) [[likely]] {
                provider = &entry;
                break;
            }
            entry.confidence = entry.outcome == outcome ? 1 : 0;
            entry.outcome = outcome;
        }
        if (provider->outcome == outcome) [[likely]] {
            if (provider->confidence != most_confidence) ++provider->confidence;
            return true;
        }
        learn(base, *provider, length, branch, outcome, history);
        return false;
    }

    void call(std::uint64_t branch) { returns_[++depth_ % returns_.size()] = branch; }
    bool resolve_return(std::uint64_t target) {
        return returns_[depth_-- % returns_.size()] == target;
    }

private:
    struct Entry {
        std::uint32_t outcome;
        std::uint16_t tag;
        std::uint16_t confidence;

        // A base entry needs no tag, and keeps there the longest history that it has asked for.
        std::uint16_t& longest() { return tag; }
    };

    struct Place {
        Entry& entry;
        std::uint16_t tag;
    };

    static constexpr std::uint16_t most_confidence = 3;
    static constexpr unsigned index_bits = 14;
    static constexpr std::array<std::uint64_t, 4> history_masks{0, (1ULL << 10U) - 1,
                                                                (1ULL << 28U) - 1, ~0ULL};

    Place place(unsigned length, std::uint64_t branch, std::uint64_t history) {
        const std::uint64_t hash =
            ((history | ~history_masks[length]) + (branch << 16U)) * 0x9e37'79b9'7f4a'7c15;
        return {tagged_[hash >> (64 - index_bits)],
                static_cast<std::uint16_t>(hash >> (48 - index_bits))};
    }

    [[gnu::always_inline]] void learn(Entry& base, Entry& provider, unsigned length,
                                      std::uint64_t branch, std::uint32_t outcome,
                                      std::uint64_t history) {
        if (base.longest() == 0 && base.outcome == 0) {
            base.outcome = outcome;  // taken for the first time
            return;
        }
        if (provider.confidence != 0) {
            --provider.confidence;
        } else {
            provider.outcome = outcome;
        }
        // Tries the next longer history, and wears down what stands in the way.
        while (++length < history_masks.size()) {
            if (length > base.longest()) base.longest() = static_cast<std::uint16_t>(length);
            const auto [entry, tag] = place(length, branch, history);
            if (entry.tag == tag) continue;
            if (entry.confidence == 0) {
                entry = {outcome, tag, 0};
                return;
            }
            --entry.confidence;
        }
    }

    std::uint64_t depth_;
    std::array<std::uint64_t, 32> returns_;
    std::array<Entry, 1U << index_bits> tagged_;
    std::array<Entry, 1U << 16U> base_;
};

}  // namespace tallis::models
