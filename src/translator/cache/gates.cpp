#include "translator/cache/gates.hpp"

#include <algorithm>
#include <span>

#include "translator/decode/decoder.hpp"
#include "translator/platform/loaded_module.hpp"
#include "translator/platform/program_memory.hpp"

namespace tallis::translator {
namespace {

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
    libraries_[count_] = {range, LoadedModule::around(range.begin)};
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
               library.gates.contains(LoadedModule{*library.module}.find(name));
    });
}

bool Gates::is_behind(Address slot, AddressRange stub_area) const {
    const Address target = read_from_program<Address>(slot).value_or(Address{});
    if (is_entry(target)) return true;
    const link_map* map = module_of_lazy_path(target, stub_area);
    if (map == nullptr) return false;
    const LoadedModule module{*map};
    return std::ranges::any_of(module.call_relocations(), [&](const Elf64_Rela& relocation) {
        return module.slot_of(relocation) == slot && has_name(module.name_in(relocation));
    });
}

// TALLIS_GATE starts each with no-ops at an aligned address, where padding would only end. The
// middle of a gate is ordinary code, which a thread may be in when it is adopted.
bool Gates::is_entry(Address address) const {
    constexpr std::string_view endbr64{"\xf3\x0f\x1e\xfa"};
    if (value_of(address) % 32 != 0 || !contains(address)) return false;
    std::string_view bytes{pointer_to<char>(address), 2 * endbr64.size()};
    if (bytes.starts_with(endbr64)) bytes.remove_prefix(endbr64.size());
    return bytes.starts_with("\x90\x90\x90") || bytes.starts_with({"\x0f\x1f\x00", 3});
}

}  // namespace tallis::translator
