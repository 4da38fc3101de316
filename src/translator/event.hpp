// What the translator can count. docs/exact-events.md defines each event.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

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
};

inline constexpr std::size_t event_count =
    static_cast<std::size_t>(Event::square_root_operations) + 1;

class EventMask {
public:
    class Iterator {
    public:
        constexpr explicit Iterator(std::uint64_t rest) : rest_{rest} {}
        constexpr Event operator*() const { return static_cast<Event>(std::countr_zero(rest_)); }
        constexpr Iterator& operator++() {
            rest_ &= rest_ - 1;
            return *this;
        }
        constexpr bool operator==(const Iterator&) const = default;

    private:
        std::uint64_t rest_;
    };

    constexpr EventMask() = default;
    constexpr EventMask(std::initializer_list<Event> events) {
        for (const Event event : events) add(event);
    }
    static constexpr EventMask from_bits(std::uint64_t bits) {
        EventMask mask;
        mask.bits_ = bits;
        return mask;
    }
    static constexpr EventMask all() { return from_bits((std::uint64_t{1} << event_count) - 1); }

    constexpr void add(Event event) { bits_ |= std::uint64_t{1} << static_cast<unsigned>(event); }
    [[nodiscard]] constexpr bool contains(Event event) const {
        return (bits_ >> static_cast<unsigned>(event) & 1U) != 0;
    }
    [[nodiscard]] constexpr bool covers(EventMask other) const {
        return (other.bits_ & ~bits_) == 0;
    }
    [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
    [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
    [[nodiscard]] constexpr Iterator begin() const { return Iterator{bits_}; }
    [[nodiscard]] static constexpr Iterator end() { return Iterator{0}; }

    constexpr EventMask operator|(EventMask other) const { return from_bits(bits_ | other.bits_); }
    constexpr EventMask operator&(EventMask other) const { return from_bits(bits_ & other.bits_); }
    constexpr bool operator==(const EventMask&) const = default;

private:
    std::uint64_t bits_ = 0;
};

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
