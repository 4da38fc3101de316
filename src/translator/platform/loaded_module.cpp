#include "translator/platform/loaded_module.hpp"

#include <dlfcn.h>

namespace tallis::translator {

const link_map* LoadedModule::around(Address address) {
    Dl_info ignored{};
    void* map = nullptr;
    dladdr1(pointer_to(address), &ignored, &map, RTLD_DL_LINKMAP);
    return static_cast<const link_map*>(map);
}

std::uint64_t LoadedModule::entry(Elf64_Sxword tag) const {
    for (const Elf64_Dyn* entry = map_.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

std::span<const Elf64_Rela> LoadedModule::call_relocations() const {
    return {table<Elf64_Rela>(DT_JMPREL), entry(DT_PLTRELSZ) / sizeof(Elf64_Rela)};
}

std::span<const Elf64_Rela> LoadedModule::data_relocations() const {
    return {table<Elf64_Rela>(DT_RELA), entry(DT_RELASZ) / sizeof(Elf64_Rela)};
}

std::string_view LoadedModule::symbol_name(std::size_t index) const {
    return table<char>(DT_STRTAB) + table<Elf64_Sym>(DT_SYMTAB)[index].st_name;
}

Address LoadedModule::find(std::string_view name) const {
    const auto* header = table<std::uint32_t>(DT_GNU_HASH);
    if (header == nullptr) return {};
    const std::span buckets{header + 4 + 2 * header[2], header[0]};
    const std::uint32_t* chain = buckets.data() + buckets.size() - header[1];
    std::uint32_t hash = 5381;
    for (const char character : name) hash = hash * 33 + static_cast<unsigned char>(character);
    for (std::uint32_t index = buckets[hash % buckets.size()]; index != 0; ++index) {
        if (symbol_name(index) == name)
            return Address{map_.l_addr + table<Elf64_Sym>(DT_SYMTAB)[index].st_value};
        if ((chain[index] & 1U) != 0) break;
    }
    return {};
}

}  // namespace tallis::translator
