#include "symbols/source_lines.hpp"

#include <algorithm>
#include <filesystem>

namespace tallis::symbols {
namespace {

constexpr int deepest_scope = 1000;

const char* text_of(Dwarf_Die& entry, unsigned attribute) {
    Dwarf_Attribute value;
    return elfutils().dwarf_formstring(elfutils().dwarf_attr_integrate(&entry, attribute, &value));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned attribute) {
    Dwarf_Attribute value;
    Dwarf_Word number = 0;
    elfutils().dwarf_formudata(elfutils().dwarf_attr(&entry, attribute, &value), &number);
    return number;
}

const char* name_of(Dwarf_Die& entry) {
    for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name})
        if (const char* name = text_of(entry, attribute)) return name;
    return "[unnamed]";
}

class Search {
public:
    Search(std::span<const std::uint64_t> addresses, Names& names)
        : positions(addresses.size()),
          addresses_{addresses},
          units_(addresses.size()),
          names_{names} {}

    // `entries` is apart from `unit` when it is in a .dwo file.
    void search(Dwarf_Die& unit, Dwarf_Die& entries) {
        ++unit_;
        sources_.clear();
        const char* folder = text_of(unit, DW_AT_comp_dir);
        folder_ = folder != nullptr ? folder : "";
        bool holds_any = false;
        // Each unit that used an inline function claims the one copy, which is the first's.
        for_each_within(unit, 0, [&](std::size_t index) {
            units_[index] = unit_;
            holds_any = true;
            Dwarf_Line* row = lib_.dwarf_getsrc_die(&unit, addresses_[index]);
            if (row == nullptr) return;
            positions[index].source = source_of(lib_.dwarf_linesrc(row, nullptr, nullptr));
            lib_.dwarf_lineno(row, &positions[index].line);
        });
        if (!holds_any || lib_.dwarf_getsrcfiles(&entries, &files_, nullptr) != 0) return;
        search_children(entries, none, 0);
    }

    std::vector<Position> positions;

private:
    template <typename Visitor>
    void for_each_within(Dwarf_Die& entry, std::size_t unit, Visitor visit) {
        Dwarf_Addr base = 0;
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        for (ptrdiff_t next = 0;
             (next = lib_.dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
            if (begin == 0) continue;  // the linker discarded it
            auto index = static_cast<std::size_t>(std::ranges::lower_bound(addresses_, begin) -
                                                  addresses_.begin());
            for (; index < addresses_.size() && addresses_[index] < end; ++index)
                if (units_[index] == unit) visit(index);
        }
    }

    Index source_of(const char* path) {
        if (path == nullptr) return none;
        const auto [found, is_new] = sources_.try_emplace(path, none);
        if (!is_new) return found->second;
        // Distributions build in a relative folder, which the path then already begins with.
        const std::filesystem::path whole = folder_.is_absolute() ? folder_ / path : path;
        return found.value() = names_.source(whole.lexically_normal());
    }

    void search_children(Dwarf_Die& parent, Index inlining, int depth) {
        Dwarf_Die entry;
        if (depth == deepest_scope || lib_.dwarf_child(&parent, &entry) != 0) return;
        do {
            switch (lib_.dwarf_tag(&entry)) {
                case DW_TAG_inlined_subroutine: search_inlined(entry, inlining, depth); break;
                case DW_TAG_lexical_block:
                case DW_TAG_try_block:
                case DW_TAG_catch_block: search_children(entry, inlining, depth + 1); break;
                // A lambda's code is described within its class, within its function.
                case DW_TAG_subprogram:
                case DW_TAG_namespace:
                case DW_TAG_module:
                case DW_TAG_class_type:
                case DW_TAG_structure_type:
                case DW_TAG_union_type: search_children(entry, none, depth + 1); break;
                default: break;
            }
        } while (lib_.dwarf_siblingof(&entry, &entry) == 0);
    }

    void search_inlined(Dwarf_Die& entry, Index parent, int depth) {
        Index own = none;
        for_each_within(entry, unit_, [&](std::size_t index) {
            if (own == none) {
                const char* path =
                    lib_.dwarf_filesrc(files_, number_of(entry, DW_AT_call_file), nullptr, nullptr);
                own = names_.inlining(parent, name_of(entry), source_of(path),
                                      static_cast<int>(number_of(entry, DW_AT_call_line)));
            }
            positions[index].inlining = own;
        });
        if (own != none) search_children(entry, own, depth + 1);
    }

    const Elfutils& lib_ = elfutils();
    std::span<const std::uint64_t> addresses_;
    std::vector<std::size_t> units_;  // that hold each address, from 1
    Names& names_;

    std::size_t unit_ = 0;
    std::filesystem::path folder_;
    Dwarf_Files* files_ = nullptr;
    tsl::robin_map<const char*, Index> sources_;
};

}  // namespace

SourceLines::SourceLines(const ElfObject& object)
    : dwarf_{elfutils().dwarf_begin_elf(object.debugging_file(), DWARF_C_READ, nullptr)} {}

std::vector<Position> SourceLines::find(std::span<const std::uint64_t> addresses,
                                        Names& names) const {
    Search search{addresses, names};
    Dwarf_CU* next = nullptr;
    std::uint8_t type = 0;
    Dwarf_Die unit;
    Dwarf_Die split;
    while (elfutils().dwarf_get_units(dwarf_.get(), next, &next, nullptr, &type, &unit, &split) ==
           0) {
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            search.search(unit, type == DW_UT_skeleton && split.addr != nullptr ? split : unit);
    }
    return std::move(search.positions);
}

}  // namespace tallis::symbols
