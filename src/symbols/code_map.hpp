// The function and the source line of each place in a profile.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/profile.hpp"
#include "symbols/elf_object.hpp"
#include "symbols/names.hpp"
#include "symbols/source_lines.hpp"

namespace tallis::symbols {

class CodeMap {
public:
    // It adds objects, sources, inlinings and functions to `named`, and what it could not read to
    // `notes`.
    CodeMap(const core::Profile& raw, report::Profile& named, std::vector<std::string>& notes);

    Index function_at(core::CodePlace place);
    // For the place of an instruction or a call of the profile.
    [[nodiscard]] Position position_of(core::CodePlace place) const;

private:
    struct Object {
        std::string path;
        bool is_used = false;
        std::optional<ElfObject> elf;
        SymbolTable table;
        std::optional<SourceLines> lines;
        std::vector<Index> functions;  // for each symbol, and then for all other code
        const Symbol* latest = nullptr;
        std::vector<std::uint64_t> addresses;  // sorted, if it has lines
        std::vector<Position> positions;

        [[nodiscard]] std::uint64_t address_of(core::CodePlace place) const {
            return elf ? elf->address_of(place.offset) : place.offset;
        }
        [[nodiscard]] Position position_at(std::uint64_t address) const;
    };

    static void read(Object& object, const core::CodeFile& file);
    void want_line(core::CodePlace place);
    Index add_function(Object& object, const Symbol* symbol);

    report::Profile& named_;
    Names names_;
    std::vector<std::unique_ptr<Object>> objects_;
    std::vector<Object*> by_file_;
    tsl::robin_map<std::string, Index> object_names_;
    tsl::robin_map<std::string, Index> merged_functions_;
};

// The outermost of a position's inlined calls, which is a line of the function itself.
Position outermost(Position position, const report::Profile& profile);

}  // namespace tallis::symbols
