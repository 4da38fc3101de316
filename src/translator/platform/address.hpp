// An address in the measured program, as a type that cannot be mixed with a count or an offset.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tallis::translator {

enum class Address : std::uint64_t {};

inline constexpr std::uint64_t page_size = 4096;
inline constexpr std::uint64_t huge_page_size = 512 * page_size;

constexpr std::uint64_t value_of(Address address) {
    return static_cast<std::uint64_t>(address);
}
constexpr Address operator+(Address address, std::uint64_t bytes) {
    return Address{value_of(address) + bytes};
}
constexpr Address operator-(Address address, std::uint64_t bytes) {
    return Address{value_of(address) - bytes};
}
constexpr std::uint64_t operator-(Address later, Address earlier) {
    return value_of(later) - value_of(earlier);
}
constexpr Address align_down(Address address, std::uint64_t alignment) {
    return Address{value_of(address) & ~(alignment - 1)};
}
constexpr Address align_up(Address address, std::uint64_t alignment) {
    return align_down(address + (alignment - 1), alignment);
}

template <typename Type>
Address address_of(Type* pointer) {
    return Address{reinterpret_cast<std::uint64_t>(pointer)};
}
template <typename Type = std::uint8_t>
Type* pointer_to(Address address) {
    return reinterpret_cast<Type*>(value_of(address));
}

struct AddressRange {
    Address begin{};
    Address end{};

    [[nodiscard]] constexpr bool contains(Address address) const {
        return begin <= address && address < end;
    }
    [[nodiscard]] constexpr bool overlaps(AddressRange other) const {
        return begin < other.end && other.begin < end;
    }
    [[nodiscard]] constexpr std::uint64_t size() const { return end - begin; }
};

// With four levels of page tables.
constexpr bool is_canonical(Address address) {
    constexpr std::uint64_t half = std::uint64_t{1} << 47U;
    return value_of(address) + half < 2 * half;
}

constexpr bool fits_32_bits(std::uint64_t value) {
    return value + 0x8000'0000U <= 0xffff'ffffU;
}

}  // namespace tallis::translator
