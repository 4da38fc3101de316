// A branch predictor in the manner of TAGE and ITTAGE, with a return stack.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "models/arena.hpp"

namespace tallis::models {

// An outcome is 0 or 1 for a conditional jump, and the target's low half for an indirect one. A
// branch is known by the address after it. Those that return a bool say whether it was foreseen.
class Predictor {
public:
    Predictor() = default;
    explicit Predictor(Arena& arena)
        : base_{arena.take<Entry>(base_size)},
          tagged_{arena.take<Entry>(history_masks.size() << index_bits)} {}

    // The last 64 branches that were taken.
    static std::uint64_t after_taken(std::uint64_t history, std::uint64_t branch,
                                     std::uint64_t target) {
        return history * 2 + static_cast<std::uint8_t>(branch ^ target >> 1U);
    }

    // As in real cores, a branch that has always gone one way takes no room in the tagged tables.
    bool resolve(std::uint64_t branch, std::uint32_t outcome, std::uint64_t history) {
        Entry& base = base_[branch / 2 % base_size];
        if (base.tag == steady && base.outcome == outcome) return true;
        return resolve_varying(base, branch, outcome, history);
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
    };

    static constexpr std::uint16_t steady = 0;
    static constexpr std::uint16_t varying = 1;
    static constexpr std::uint16_t most_confidence = 3;
    static constexpr std::size_t base_size = 1U << 15U;
    static constexpr unsigned index_bits = 12;
    static constexpr std::array<std::uint64_t, 3> history_masks{~0ULL, (1ULL << 28U) - 1,
                                                                (1ULL << 10U) - 1};

    struct Place {
        Entry& entry;
        std::uint16_t tag;
    };

    [[nodiscard]] Place place(std::size_t table, std::uint64_t branch,
                              std::uint64_t history) const {
        const std::uint64_t seen = history & history_masks[table];
        const std::uint64_t hash = ((seen ^ seen >> 29U) + (branch << 20U)) * 0x9e37'79b9'7f4a'7c15;
        return {tagged_[(table << index_bits) + (hash >> (64 - index_bits))],
                static_cast<std::uint16_t>(hash >> 36U)};
    }

    static void strengthen(Entry& entry) {
        entry.confidence = std::min<std::uint16_t>(entry.confidence + 1, most_confidence);
    }

    // The longest history with a confident entry gives the guess. A new entry must first be right.
    [[gnu::always_inline]] bool resolve_varying(Entry& base, std::uint64_t branch,
                                                std::uint32_t outcome, std::uint64_t history) {
        Entry* provider = &base;
        std::size_t table = 0;
#pragma GCC unroll 3
        for (; table < history_masks.size(); ++table) {
            const auto [entry, tag] = place(table, branch, history);
            if (entry.tag != tag) continue;
            if (entry.confidence != 0) {
                provider = &entry;
                break;
            }
            entry.confidence = entry.outcome == outcome ? 1 : 0;
            entry.outcome = outcome;
        }
        if (provider->outcome == outcome) [[likely]] {
            strengthen(*provider);
            return true;
        }
        learn(base, *provider, table, branch, outcome, history);
        return false;
    }

    [[gnu::noinline]] void learn(Entry& base, Entry& provider, std::size_t table,
                                 std::uint64_t branch, std::uint32_t outcome,
                                 std::uint64_t history) const {
        if (base.tag == steady && base.outcome == 0) {
            base.outcome = outcome;  // taken for the first time
            return;
        }
        base.tag = varying;
        if (provider.confidence != 0) {
            --provider.confidence;
        } else {
            provider.outcome = outcome;
        }
        // Tries the next longer history, and wears down what stands in the way.
        while (table-- > 0) {
            const auto [entry, tag] = place(table, branch, history);
            if (entry.tag == tag) continue;
            if (entry.confidence == 0) {
                entry = {outcome, tag, 0};
                return;
            }
            --entry.confidence;
        }
    }

    Entry* base_ = nullptr;
    Entry* tagged_ = nullptr;
    std::uint32_t depth_ = 0;
    std::array<std::uint64_t, 32> returns_{};
};

}  // namespace tallis::models
