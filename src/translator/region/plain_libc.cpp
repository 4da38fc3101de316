#include "translator/region/plain_libc.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <memory>

#include "translator/decode/decoder.hpp"
#include "translator/platform/loaded_module.hpp"
#include "translator/platform/memory_map.hpp"

namespace tallis::translator {
namespace {

constexpr std::array<std::string_view, 8> imports{"memcpy", "memmove", "memset", "memcmp",
                                                  "bcmp",   "memchr",  "strlen", "strnlen"};

void overwrite(Address slot, void* value) {
    MemoryMap map;
    std::optional<MappedArea> area = map.next();
    while (area && !area->range.contains(slot)) area = map.next();
    const Address page = align_down(slot, page_size);
    if (!area || kernel(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE) != 0) return;
    *pointer_to<void*>(slot) = value;
    if (!area->writable) kernel(SYS_mprotect, page, page_size, PROT_READ);
}

void rebind(const LoadedModule& module, void* libc) {
    for (const std::span relocations : {module.call_relocations(), module.data_relocations()}) {
        for (const Elf64_Rela& relocation : relocations) {
            if (ELF64_R_SYM(relocation.r_info) == 0) continue;
            const std::string_view name = module.name_in(relocation);
            if (std::ranges::count(imports, name) == 0) continue;
            void* plain = dlsym(libc, name.data());
            const Address slot = module.slot_of(relocation);
            if (plain != nullptr && *pointer_to<void*>(slot) != plain) overwrite(slot, plain);
        }
    }
}

}  // namespace

void bypass_wrappers() {
    const std::unique_ptr<void, int (*)(void*)> libc{dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD),
                                                     dlclose};
    if (!libc) return;
    for (const Address inside : {address_of(&bypass_wrappers), address_in_decoder()}) {
        if (const link_map* map = LoadedModule::around(inside))
            rebind(LoadedModule{*map}, libc.get());
    }
}

}  // namespace tallis::translator
