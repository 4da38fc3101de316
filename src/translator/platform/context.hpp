// A thread's registers, as the program sees them.
#pragma once

#include <array>
#include <cstdint>

#include "translator/platform/address.hpp"
#include "translator/platform/vector_state.hpp"

namespace tallis::translator {

// In encoding order.
enum class Register : std::uint8_t {
    // clang-format off
    rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15,
    // clang-format on
    none,
};

// For a set of registers.
constexpr std::uint16_t bit_of(Register name) {
    return static_cast<std::uint16_t>(1U << static_cast<unsigned>(name));
}

namespace flag {
inline constexpr std::uint64_t low_status = 0xd5;  // carry, parity, adjust, zero and sign
inline constexpr std::uint64_t trap = 0x100;
inline constexpr std::uint64_t direction = 0x400;
inline constexpr std::uint64_t overflow = 0x800;
inline constexpr std::uint64_t resume = 0x10000;
inline constexpr std::uint64_t alignment_check = 0x40000;
inline constexpr std::uint64_t always_set = 0x202;
inline constexpr std::uint64_t changeable =
    low_status | trap | direction | overflow | alignment_check;
}  // namespace flag

inline constexpr std::uint64_t red_zone_size = 128;

struct Context {
    std::array<std::uint64_t, 16> registers{};
    std::uint64_t flags = flag::always_set;
    Address pc{};
    Address fs{};
    Address gs{};
    VectorState vectors;

    std::uint64_t& operator[](Register name) { return registers[static_cast<std::size_t>(name)]; }
    std::uint64_t operator[](Register name) const {
        return registers[static_cast<std::size_t>(name)];
    }
    [[nodiscard]] Address stack() const { return Address{(*this)[Register::rsp]}; }
};

}  // namespace tallis::translator
