// The source line and the chain of inlined calls behind each of some addresses, from DWARF.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "symbols/elf_object.hpp"
#include "symbols/names.hpp"

namespace tallis::symbols {

struct Position {
    Index source = none;  // none if it is not known
    int line = 0;
    Index inlining = none;
};

class SourceLines {
public:
    explicit SourceLines(const ElfObject& object);

    // False if the object has no DWARF.
    explicit operator bool() const { return dwarf_ != nullptr; }
    // One for each address, which must be sorted. It walks once through each unit that holds any.
    std::vector<Position> find(std::span<const std::uint64_t> addresses, Names& names) const;

private:
    struct Close {
        void operator()(Dwarf* dwarf) const { elfutils().dwarf_end(dwarf); }
    };
    std::unique_ptr<Dwarf, Close> dwarf_;
};

}  // namespace tallis::symbols
