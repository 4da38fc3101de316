// The sizes of the modelled caches and TLBs.
#pragma once

#include <cstdint>

namespace tallis::models {

struct Shape {
    std::uint32_t entries = 0;  // lines or pages; 0 for a level that is absent
    std::uint32_t ways = 0;

    [[nodiscard]] std::uint32_t sets() const { return entries / ways; }
    bool operator==(const Shape&) const = default;
};

inline constexpr unsigned line_bits = 6;
inline constexpr unsigned page_bits = 12;

// By default, that of the processor that --stable shows.
struct Geometry {
    static constexpr std::uint32_t most_first_entries = 1U << 13U;  // of an L1 or a TLB
    static constexpr std::uint32_t most_ways = 1U << 10U;
    static constexpr std::uint32_t most_entries = 1U << 26U;

    Shape l1i{512, 8};
    Shape l1d{512, 8};
    Shape l2{4096, 8};
    Shape l3{131072, 16};
    Shape itlb{1024, 8};
    Shape dtlb{1024, 8};

    // A job's copy lies in memory that the program can write.
    [[nodiscard]] bool is_valid() const {
        const auto fits = [](Shape shape, std::uint32_t most) {
            return shape.ways != 0 && shape.ways <= most_ways && shape.entries != 0 &&
                   shape.entries <= most && shape.entries % shape.ways == 0;
        };
        return fits(l1i, most_first_entries) && fits(l1d, most_first_entries) &&
               (l2 == Shape{} || fits(l2, most_entries)) && fits(l3, most_entries) &&
               fits(itlb, most_first_entries) && fits(dtlb, most_first_entries);
    }
    bool operator==(const Geometry&) const = default;
};

}  // namespace tallis::models
