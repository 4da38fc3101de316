// The first guess at where an indirect branch lands, by the low 16 bits of its target.
#pragma once

#include <algorithm>
#include <cstdint>

#include "translator/platform/mapping.hpp"

namespace tallis::translator {

// Each landing checks that it was the one meant, so a stale or racing entry is harmless.
class LandingTable {
public:
    // For two tables. They are filled at once, and one huge page costs less than the small ones.
    static Mapping map_pair() {
        Mapping memory{huge_page_size, PROT_READ | PROT_WRITE, low_hint};
        memory.use_huge_pages_after(0);
        return memory;
    }
    LandingTable(const Mapping& pair, unsigned number)
        : begin_{align_up(pair.range().begin, size) + size * number} {}

    // With the target's low 16 bits in place of its own, and times 8, this is the entry's address.
    // That takes one register and leaves the flags alone.
    [[nodiscard]] std::uint64_t index_base() const { return value_of(begin()) / sizeof(Address); }

    Address& operator[](Address target) const {
        return pointer_to<Address>(begin())[value_of(target) % entries];
    }

    [[nodiscard]] Address miss() const { return miss_; }
    void reset(Address miss) {
        miss_ = miss;
        kernel(SYS_madvise, begin(), size, MADV_POPULATE_WRITE);
        std::fill_n(pointer_to<Address>(begin()), entries, miss);
    }

private:
    static constexpr std::size_t entries = 0x10000;
    static constexpr std::size_t size = entries * sizeof(Address);

    // Below 2 GiB an entry's address is an immediate, and clear of AddressSanitizer's shadow.
    // Anywhere else works too.
    static constexpr Address low_hint{0x7fc0'0000};

    [[nodiscard]] Address begin() const { return begin_; }

    Address begin_;
    Address miss_{};
};

}  // namespace tallis::translator
