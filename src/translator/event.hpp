// What the translator can count. docs/exact-events.md defines each event.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "core/profile.hpp"
#include "models/measures.hpp"

namespace tallis::translator {

enum class Event : std::uint8_t {
    instructions,

    branches,
    conditional_branches,
    unconditional_branches,
    taken_branches,
    not_taken_branches,
    calls,
    returns,
    indirect_branches,

    loads,
    stores,
    loads_and_stores,
    load_bytes,
    store_bytes,

    vector_instructions,
    atomic_instructions,
    system_calls,

    // From here on, each `_operations` event directly follows its `_instructions` event.
    fp_instructions,
    fp_operations,

    half_instructions,
    half_operations,
    single_instructions,
    single_operations,
    double_instructions,
    double_operations,
    x87_instructions,
    x87_operations,

    single_scalar_instructions,
    single_scalar_operations,
    single_128_instructions,
    single_128_operations,
    single_256_instructions,
    single_256_operations,
    single_512_instructions,
    single_512_operations,
    single_vector_instructions,
    single_vector_operations,

    double_scalar_instructions,
    double_scalar_operations,
    double_128_instructions,
    double_128_operations,
    double_256_instructions,
    double_256_operations,
    double_512_instructions,
    double_512_operations,
    double_vector_instructions,
    double_vector_operations,

    fma_instructions,
    fma_operations,
    add_instructions,
    add_operations,
    multiply_instructions,
    multiply_operations,
    divide_instructions,
    divide_operations,
    square_root_instructions,
    square_root_operations,

    // The translator's own. Emitted code counts the first five as it does the rest.
    path_bytes,    // where the trace's next step goes
    access_bytes,  // where its next access goes
    move_bytes,    // where its next move goes
    unfinished,    // instructions of the latest stretch that have not run
    ticks,         // what instructions cost in the cycle model
    integer_divides,

    modelled,  // the first of models::measures
};

inline constexpr auto exact_event_count = static_cast<std::size_t>(Event::path_bytes);
inline constexpr std::size_t event_count =
    static_cast<std::size_t>(Event::modelled) + models::measures.size();

constexpr Event modelled_event(std::size_t measure) {
    return static_cast<Event>(static_cast<std::size_t>(Event::modelled) + measure);
}
constexpr std::size_t measure_index(Event event) {
    return static_cast<std::size_t>(event) - static_cast<std::size_t>(Event::modelled);
}
constexpr const models::Measure& measure_of(Event event) {
    return models::measures[measure_index(event)];
}
inline constexpr Event modelled_cycles = modelled_event(models::cycles_measure);

class EventMask {
public:
    using Words = std::array<std::uint64_t, 2>;

    class Iterator {
    public:
        constexpr explicit Iterator(Words rest) : low_{rest[0]}, high_{rest[1]} {}
        constexpr Event operator*() const {
            return static_cast<Event>(low_ != 0 ? std::countr_zero(low_)
                                                : 64 + std::countr_zero(high_));
        }
        constexpr Iterator& operator++() {
            if (low_ == 0) high_ &= high_ - 1;
            low_ &= low_ - 1;
            return *this;
        }
        constexpr bool operator==(const Iterator&) const = default;

    private:
        std::uint64_t low_;
        std::uint64_t high_;
    };

    constexpr EventMask() = default;
    constexpr EventMask(std::initializer_list<Event> events) {
        for (const Event event : events) add(event);
    }
    static constexpr EventMask from_words(Words words) {
        EventMask mask;
        mask.words_ = words;
        return mask;
    }
    static constexpr EventMask range(Event first, std::size_t end) {
        EventMask mask;
        for (auto number = static_cast<std::size_t>(first); number < end; ++number)
            mask.add(static_cast<Event>(number));
        return mask;
    }

    constexpr void add(Event event) {
        const auto number = static_cast<unsigned>(event);
        words_[number / 64] |= std::uint64_t{1} << number % 64;
    }
    [[nodiscard]] constexpr bool contains(Event event) const {
        const auto number = static_cast<unsigned>(event);
        return (words_[number / 64] >> number % 64 & 1U) != 0;
    }
    [[nodiscard]] constexpr bool covers(EventMask other) const { return (other - *this).empty(); }
    [[nodiscard]] constexpr bool empty() const { return (words_[0] | words_[1]) == 0; }
    [[nodiscard]] constexpr unsigned size() const {
        return static_cast<unsigned>(std::popcount(words_[0]) + std::popcount(words_[1]));
    }
    [[nodiscard]] constexpr Words words() const { return words_; }
    [[nodiscard]] constexpr Iterator begin() const { return Iterator{words_}; }
    [[nodiscard]] static constexpr Iterator end() { return Iterator{{}}; }

    constexpr EventMask operator|(EventMask other) const {
        return from_words({words_[0] | other.words_[0], words_[1] | other.words_[1]});
    }
    constexpr EventMask operator&(EventMask other) const { return *this - (*this - other); }
    constexpr EventMask operator-(EventMask other) const {
        return from_words({words_[0] & ~other.words_[0], words_[1] & ~other.words_[1]});
    }
    constexpr bool operator==(const EventMask& other) const {
        return words_[0] == other.words_[0] && words_[1] == other.words_[1];
    }

private:
    Words words_{};
};

inline constexpr EventMask exact_events = EventMask::range(Event::instructions, exact_event_count);
inline constexpr EventMask modelled_events = EventMask::range(Event::modelled, event_count);

using core::ProfileKind;

// One value for each event.
template <typename Value>
struct PerEvent {
    std::array<Value, event_count> values{};

    constexpr Value& operator[](Event event) { return values[static_cast<std::size_t>(event)]; }
    constexpr const Value& operator[](Event event) const {
        return values[static_cast<std::size_t>(event)];
    }
};

using Counts = PerEvent<std::uint64_t>;

}  // namespace tallis::translator
