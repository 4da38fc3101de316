// Where the functions of a loaded ELF file begin, by the table that unwinders search.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "translator/platform/mapping.hpp"

namespace tallis::translator {

class UnwindTable {
public:
    // Both are counted from the table's base.
    struct Line {
        std::int32_t start;
        std::int32_t description;
    };

    // A static program has the descriptions but no table, so one is made in `room`.
    static UnwindTable of(Address file_start, std::string_view path, Pool<Line>& room);

    struct Extent {
        AddressRange range;
        bool is_function = false;  // or else the gap between two
    };
    [[nodiscard]] Extent extent_around(Address address) const;

    bool operator==(const UnwindTable& other) const {
        return base_ == other.base_ && lines_.size() == other.lines_.size();
    }

private:
    void take_ready_made(Address header);
    void make(AddressRange descriptions, Pool<Line>& room);

    Address base_{};
    std::span<const Line> lines_;
};

}  // namespace tallis::translator
