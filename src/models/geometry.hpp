// The sizes of the modelled caches and TLBs.
#pragma once

#include <cstdint>

namespace tallis::models {

struct Shape {
    static constexpr std::uint32_t most_ways = 1U << 10U;

    std::uint32_t entries = 0;  // lines or pages; 0 for a level that is absent
    std::uint32_t ways = 0;

    [[nodiscard]] std::uint32_t sets() const { return entries / ways; }
    [[nodiscard]] bool fits(std::uint32_t most_entries) const {
        return ways != 0 && ways <= most_ways && entries != 0 && entries <= most_entries &&
               entries % ways == 0;
    }
    bool operator==(const Shape&) const = default;
};

inline constexpr unsigned line_bits = 6;
inline constexpr unsigned page_bits = 12;

// By default, that of the processor that --stable shows.
struct Geometry {
    static constexpr std::uint32_t most_first_entries = 1U << 13U;  // of an L1 or a TLB
    static constexpr std::uint32_t most_entries = 1U << 26U;

    Shape l1i{512, 8};
    Shape l1d{512, 8};
    Shape l2{4096, 8};
    Shape l3{131072, 16};
    Shape itlb{1024, 8};
    Shape dtlb{1024, 8};

    // A job's copy lies in memory that the program can write.
    [[nodiscard]] bool is_valid() const {
        return l1i.fits(most_first_entries) && l1d.fits(most_first_entries) &&
               (l2 == Shape{} || l2.fits(most_entries)) && l3.fits(most_entries) &&
               itlb.fits(most_first_entries) && dtlb.fits(most_first_entries);
    }
    bool operator==(const Geometry&) const = default;
};

}  // namespace tallis::models
