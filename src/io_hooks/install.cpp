#include "io_hooks/install.hpp"

#include <algorithm>

#include "io_hooks/call.hpp"

constinit std::array<std::uint64_t, TALLIS_IO_STUBS> tallis_io_originals{};
constinit std::uint64_t tallis_io_errno_offset = 0;

namespace tallis::io_hooks {

constinit StandardStreams standard_streams;
constinit Host host;

namespace {

constexpr std::size_t execve_index = index_of(Action::execute);

constinit Module hooked_libc;

// An absolute jump, before the word that holds its target.
#if defined(__x86_64__)
constexpr std::array<std::uint8_t, 6> jump{0xff, 0x25, 0, 0, 0, 0};  // jmp [rip]
constexpr std::array<std::uint8_t, 4> landing_pad{0xf3, 0x0f, 0x1e, 0xfa};
#else
constexpr std::array<std::uint8_t, 8> jump{0x50, 0, 0, 0x58, 0, 2, 0x1f, 0xd6};  // ldr x16; br x16
constexpr std::array<std::uint8_t, 4> landing_pad{0x5f, 0x24, 0x03, 0xd5};
#endif

bool holds(const std::uint8_t* code, std::span<const std::uint8_t> bytes) {
    for (const std::uint8_t byte : bytes)
        if (*code++ != byte) return false;
    return true;
}

bool is_hooked_by_name(std::size_t index) {
    return index != execve_index &&
           (functions[index].action != Action::find_unwind_table || host.end != 0);
}

// Replaces the originals of some functions, wherever a module's data holds them.
TALLIS_UNCOUNTED long rebind_data(const Module& module, std::size_t first, std::size_t count) {
    const std::span<const Word> originals{&tallis_io_originals[first], count};
    Word lowest = ~Word{0};
    Word highest = 0;
    for (const Word original : originals) {
        if (original != 0) lowest = std::min(lowest, original);
        highest = std::max(highest, original);
    }
    long changed = 0;
    for (const Elf64_Phdr& segment : module.segments()) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
        const Word begin = module.base() + segment.p_vaddr;
        const Word end = begin + (module.is_same(hooked_libc) ? segment.p_filesz : segment.p_memsz);
        for (Word address = (begin + 7) & ~Word{7}; address + 8 <= end; address += 8) {
            Word* place = pointer_at<Word>(address);
            if (*place < lowest || *place > highest ||
                address - word_of(tallis_io_originals.data()) < sizeof tallis_io_originals)
                continue;
            const auto found = std::ranges::find(originals, *place);
            if (found == originals.end()) continue;
            if (!module.store(place, stub_of(first + word_of(found - originals.begin()))))
                return -1;
            ++changed;
        }
    }
    return changed;
}

long rebind_slots(const Module& module, bool only_calls) {
    long changed = 0;
    module.for_each_relocation([&](const Elf64_Rela& relocation, Word* slot) {
        const Word type = ELF64_R_TYPE(relocation.r_info);
        if (changed < 0 || word_of(slot) % sizeof *slot != 0 ||
            (type != call_relocation &&
             (only_calls || (type != data_relocation && type != address_relocation))))
            return;
        const Word target = *slot;
        if (target == 0 || module.segment_around(target) != nullptr) return;
        for (std::size_t index = 0; index < functions.size(); ++index) {
            if (tallis_io_originals[index] != target || !is_hooked_by_name(index) ||
                !same_text(functions[index].name, module.name_in(relocation)))
                continue;
            changed = module.store(slot, stub_of(index)) ? changed + 1 : -1;
        }
    });
    return changed;
}

}  // namespace

bool redirect_symbols(const Module& libc) {
    hooked_libc = libc;
    std::array<Elf64_Sym*, functions.size()> symbols;
    Word lowest = ~Word{0};
    Word highest = 0;
    for (std::size_t index = 0; index < functions.size(); ++index) {
        symbols[index] = nullptr;
        if (!is_hooked_by_name(index) || tallis_io_originals[index] != 0) continue;
        libc.for_each_definition(functions[index].name, [&](Elf64_Sym& symbol) {
            if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
            symbols[index] = &symbol;
            lowest = std::min(lowest, word_of(&symbol));
            highest = std::max(highest, word_of(&symbol + 1));
        });
    }
    return highest == 0 || libc.while_writable(lowest, highest - lowest, [&] {
        for (std::size_t index = 0; index < functions.size(); ++index) {
            if (symbols[index] == nullptr) continue;
            const Word offset = symbols[index]->st_value;
            tallis_io_originals[index] = libc.base() + offset;
            libc.for_each_definition(functions[index].name, [&](Elf64_Sym& version) {
                if (version.st_value != offset) return;
                __atomic_store_n(&version.st_value, stub_of(index) - libc.base(), __ATOMIC_RELEASE);
            });
        }
    });
}

Word redirect_execve() {
    const Elf64_Sym* symbol = hooked_libc.find("execve");
    constexpr std::size_t patch_size = jump.size() + sizeof(Word);
    if (symbol == nullptr || symbol->st_size < landing_pad.size() + patch_size) return 0;
    auto* code = pointer_at<std::uint8_t>(hooked_libc.base() + symbol->st_value);
    if (holds(code, landing_pad)) code += landing_pad.size();

    // Another Tallis may have been here, as when a counted command uses the library.
    Word next = word_of(&tallis_io_execve);
    if (holds(code, jump)) __builtin_memcpy(&next, code + jump.size(), sizeof next);
    tallis_io_originals[execve_index] = next;
    const Word stub = stub_of(execve_index);
    const bool worked = hooked_libc.while_writable(word_of(code), patch_size, [&] {
        __builtin_memcpy(code + jump.size(), &stub, sizeof stub);
        __builtin_memcpy(code, jump.data(), jump.size());
        __builtin___clear_cache(pointer_at<char>(word_of(code)),
                                pointer_at<char>(word_of(code + patch_size)));
    });
    return worked ? word_of(code) : 0;
}

TALLIS_UNCOUNTED void finish_installing() {
    const Module& libc = hooked_libc;
    Word thread_data = 0;  // where libc's begins, from the thread pointer
    libc.for_each_relocation([&](const Elf64_Rela& relocation, const Word* slot) {
        if (relocation.r_info == thread_relocation)
            thread_data = *slot - word_of(relocation.r_addend);
        if (ELF64_R_TYPE(relocation.r_info) != data_relocation) return;
        const char* name = libc.name_in(relocation);
        if (same_text(name, "stdin")) standard_streams.input = pointer_at<FILE*>(*slot);
        if (same_text(name, "stdout")) standard_streams.output = pointer_at<FILE*>(*slot);
    });
    // Streams reach the kernel through tables of functions.
    static_assert(index_of(Action::flush) == index_of(Action::fetch) + 1);
    rebind_data(libc, index_of(Action::fetch), 2);
    __atomic_store_n(&tallis_io_errno_offset, thread_data + libc.find("errno")->st_value,
                     __ATOMIC_RELEASE);
}

long rebind(const Module& module) {
    return rebind_slots(module, false);
}

long rebind_calls(const Module& module) {
    return rebind_slots(module, true);
}

long rebind_if_wrapper(const Module& module) {
    const bool redefines = std::ranges::any_of(
        functions, [&](const Function& function) { return module.find(function.name) != nullptr; });
    if (!redefines || module.is_same(hooked_libc)) return 0;
    bool looks_up = false;
    module.for_each_relocation([&](const Elf64_Rela& relocation, const Word* /*slot*/) {
        if (ELF64_R_SYM(relocation.r_info) == 0) return;
        const char* name = module.name_in(relocation);
        looks_up = looks_up || same_text(name, "dlsym") || same_text(name, "dlvsym");
    });
    static_assert(execve_index == 0);
    return looks_up ? rebind_data(module, 1, functions.size() - 1) : 0;
}

}  // namespace tallis::io_hooks
