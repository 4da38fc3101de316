// The first guess at where an indirect branch lands, by the low 16 bits of its target.
#pragma once

#include <algorithm>
#include <cstdint>

#include "translator/platform/mapping.hpp"

namespace tallis::translator {

// Each landing checks that it was the one meant, so a stale or racing entry is harmless.
class LandingTable {
public:
    explicit LandingTable(unsigned number)
        : memory_{2 * size, PROT_READ | PROT_WRITE, low_hint + 2 * size * number} {}

    [[nodiscard]] bool is_mapped() const { return memory_.is_mapped(); }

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

    [[nodiscard]] Address begin() const { return align_up(memory_.range().begin, size); }

    Mapping memory_;
    Address miss_{};
};

}  // namespace tallis::translator
