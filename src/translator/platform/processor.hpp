// What this processor offers, and how it lays out saved vector state.
#pragma once

#include <array>
#include <cstdint>

#include "translator/platform/address.hpp"

namespace tallis::translator {

// The parts of the XSAVE area, by their bit in XCR0.
enum class StatePart : std::uint8_t {
    x87 = 0,
    xmm = 1,
    ymm_upper = 2,
    opmask = 5,
    zmm_upper = 6,
    zmm_16_to_31 = 7,
    protection_keys = 9,
};

constexpr std::uint64_t bit_of(StatePart part) {
    return std::uint64_t{1} << static_cast<unsigned>(part);
}

struct CpuidLeaf {
    std::uint32_t eax = 0;
    std::uint32_t ebx = 0;
    std::uint32_t ecx = 0;
    std::uint32_t edx = 0;
};

CpuidLeaf cpuid(std::uint32_t leaf, std::uint32_t subleaf = 0);

struct Processor {
    struct Extent {
        std::uint32_t offset = 0;
        std::uint32_t size = 0;
    };

    bool supported = false;
    bool has_avx2 = false;
    bool has_avx512 = false;
    std::uint64_t saved_parts = 0;   // all that the translator's own code might change
    std::uint64_t signal_parts = 0;  // and what else a signal frame of ours must carry
    std::uint32_t signal_state_size = 0;
    std::array<Extent, 10> extents{};

    [[nodiscard]] Extent extent(StatePart part) const {
        return extents[static_cast<std::size_t>(part)];
    }
};

// The first call asks the processor, and comes before any translation.
const Processor& processor();

inline Address fs_base() {
    Address base{};
    asm volatile("rdfsbase %0" : "=r"(base));
    return base;
}
inline Address gs_base() {
    Address base{};
    asm volatile("rdgsbase %0" : "=r"(base));
    return base;
}
inline void set_fs_base(Address base) {
    asm volatile("wrfsbase %0" : : "r"(base) : "memory");
}
inline void set_gs_base(Address base) {
    asm volatile("wrgsbase %0" : : "r"(base) : "memory");
}

}  // namespace tallis::translator
