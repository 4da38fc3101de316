// Which file, and which function of it, each address of a profiled process belongs to.
#pragma once

#include <cstdint>

#include "translator/platform/mapping.hpp"
#include "translator/platform/memory_map.hpp"
#include "translator/profile/store.hpp"
#include "translator/profile/unwind_table.hpp"

namespace tallis::translator {

struct Origin {
    std::uint32_t file = 0;
    std::uint64_t bias = 0;  // an address, less its offset in the file
    UnwindTable functions;

    [[nodiscard]] std::uint64_t offset_of(Address address) const {
        return value_of(address) - bias;
    }
};

// Needs the translator's lock.
class Origins {
public:
    explicit Origins(ProfileStore& store) : store_{store} {}

    [[nodiscard]] bool is_mapped() const { return known_.is_mapped() && made_lines_.is_mapped(); }

    // `header` is where the start of the area's file is mapped, or zero. Returns a number.
    std::uint32_t add(const MappedArea& area, Address header);
    // Number 0 is anonymous code.
    [[nodiscard]] Origin operator[](std::uint32_t number);
    void clear() {
        known_.resize(1);
        made_lines_.resize(0);
    }

private:
    ProfileStore& store_;
    Pool<Origin> known_{1U << 16U};
    Pool<UnwindTable::Line> made_lines_{1U << 21U};
    int process_ = 0;
    std::uint32_t anonymous_file_ = 0;
};

}  // namespace tallis::translator
