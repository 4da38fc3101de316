// Reads the dynamic section of a module that glibc has loaded, with no lock and no heap.
#pragma once

#include <link.h>

#include <span>
#include <string_view>

#include "translator/platform/address.hpp"

namespace tallis::translator {

class LoadedModule {
public:
    explicit LoadedModule(const link_map& map) : map_{map} {}

    // Calls libc. Null in a static program.
    static const link_map* around(Address address);

    [[nodiscard]] std::span<const Elf64_Rela> call_relocations() const;
    [[nodiscard]] std::span<const Elf64_Rela> data_relocations() const;
    [[nodiscard]] Address slot_of(const Elf64_Rela& relocation) const {
        return Address{map_.l_addr + relocation.r_offset};
    }
    [[nodiscard]] std::string_view name_in(const Elf64_Rela& relocation) const {
        return symbol_name(ELF64_R_SYM(relocation.r_info));
    }

    // Zero if the module does not define it.
    [[nodiscard]] Address find(std::string_view name) const;

private:
    [[nodiscard]] std::uint64_t entry(Elf64_Sxword tag) const;
    template <typename Element>
    [[nodiscard]] const Element* table(Elf64_Sxword tag) const {
        return pointer_to<const Element>(Address{entry(tag)});  // glibc has relocated these
    }
    [[nodiscard]] std::string_view symbol_name(std::size_t index) const;

    const link_map& map_;
};

}  // namespace tallis::translator
