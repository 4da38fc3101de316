#include "translator/cache/gates.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <span>

#include "translator/decode/decoder.hpp"
#include "translator/platform/program_memory.hpp"

namespace tallis::translator {
namespace {

// glibc has relocated the addresses in a loaded module's dynamic section.
std::uint64_t dynamic_entry(const link_map& module, Elf64_Sxword tag) {
    for (const Elf64_Dyn* entry = module.l_ld; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

template <typename Element>
const Element* dynamic_table(const link_map& module, Elf64_Sxword tag) {
    return pointer_to<const Element>(Address{dynamic_entry(module, tag)});
}

std::string_view symbol_name(const link_map& module, std::size_t index) {
    return dynamic_table<char>(module, DT_STRTAB) +
           dynamic_table<Elf64_Sym>(module, DT_SYMTAB)[index].st_name;
}

// A look-up in the GNU hash table.
Address defined_address(const link_map& module, std::string_view name) {
    const auto* header = dynamic_table<std::uint32_t>(module, DT_GNU_HASH);
    if (header == nullptr) return {};
    const std::span buckets{header + 4 + 2 * header[2], header[0]};
    const std::uint32_t* chain = buckets.data() + buckets.size() - header[1];
    std::uint32_t hash = 5381;
    for (const char character : name) hash = hash * 33 + static_cast<unsigned char>(character);
    for (std::uint32_t index = buckets[hash % buckets.size()]; index != 0; ++index) {
        if (symbol_name(module, index) == name) {
            return Address{module.l_addr +
                           dynamic_table<Elf64_Sym>(module, DT_SYMTAB)[index].st_value};
        }
        if ((chain[index] & 1U) != 0) break;
    }
    return {};
}

// Every linker's lazy path soon pushes the module's link map from the GOT, and then jumps to the
// resolver through the next word.
const link_map* module_of_lazy_path(Address pc, AddressRange area) {
    Address pushed{};
    for (int steps = 0; steps < 8 && area.contains(pc); ++steps) {
        Instruction instruction;
        decode(pc, {pointer_to(pc), area.end - pc}, {}, instruction);
        if (instruction.flow == Flow::indirect_jump && instruction.target == pushed + 8) {
            return pointer_to<link_map>(read_from_program<Address>(pushed).value_or(Address{}));
        }
        if (instruction.flow != Flow::plain && instruction.flow != Flow::jump) break;
        if (instruction.is_rip_relative()) pushed = instruction.target;
        pc = instruction.flow == Flow::jump ? instruction.target : instruction.next();
    }
    return nullptr;
}

}  // namespace

Gates& gates() {
    static constinit Gates instance;
    return instance;
}

void Gates::add(AddressRange range) {
    if (range.size() == 0 || contains(range.begin) || count_ == libraries_.size()) return;
    Dl_info ignored{};
    void* module = nullptr;
    dladdr1(pointer_to(range.begin), &ignored, &module, RTLD_DL_LINKMAP);
    libraries_[count_] = {range, static_cast<const link_map*>(module)};
    ++count_;
}

bool Gates::contains(Address address) const {
    return std::ranges::any_of(std::span{libraries_}.first(count_), [&](const Library& library) {
        return library.gates.contains(address);
    });
}

bool Gates::has_name(std::string_view name) const {
    return std::ranges::any_of(std::span{libraries_}.first(count_), [&](const Library& library) {
        return library.module != nullptr &&
               library.gates.contains(defined_address(*library.module, name));
    });
}

bool Gates::is_behind(Address slot, AddressRange stub_area) const {
    const Address target = read_from_program<Address>(slot).value_or(Address{});
    if (contains(target)) return true;
    const link_map* module = module_of_lazy_path(target, stub_area);
    if (module == nullptr) return false;
    const std::span relocations{dynamic_table<Elf64_Rela>(*module, DT_JMPREL),
                                dynamic_entry(*module, DT_PLTRELSZ) / sizeof(Elf64_Rela)};
    const auto found =
        std::ranges::find(relocations, value_of(slot) - module->l_addr, &Elf64_Rela::r_offset);
    return found != relocations.end() && has_name(symbol_name(*module, ELF64_R_SYM(found->r_info)));
}

}  // namespace tallis::translator
