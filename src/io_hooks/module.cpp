#include "io_hooks/module.hpp"

#include <sys/mman.h>

namespace tallis::io_hooks {

constinit Word page_size = 4096;

Module Module::at(Word header) {
    const auto& fields = *pointer_at<const Elf64_Ehdr>(header);
    if (!is_own_kind(fields) || fields.e_type != ET_DYN ||
        fields.e_phoff + fields.e_phnum * sizeof(Elf64_Phdr) > page_size)
        return {};
    const Module module{header, {pointer_at<Elf64_Phdr>(header + fields.e_phoff), fields.e_phnum}};
    return module.segment_around(header) != nullptr ? module : Module{};
}

TALLIS_UNCOUNTED const Elf64_Phdr* Module::segment_around(Word address, Elf64_Word type) const {
    for (const Elf64_Phdr& segment : segments_)
        if (segment.p_type == type && address - base_ - segment.p_vaddr < segment.p_memsz)
            return &segment;
    return nullptr;
}

TALLIS_UNCOUNTED Word Module::entry(Elf64_Sxword tag) const {
    for (const Elf64_Phdr& segment : segments_) {
        if (segment.p_type != PT_DYNAMIC) continue;
        for (auto* item = pointer_at<Elf64_Dyn>(base_ + segment.p_vaddr); item->d_tag != DT_NULL;
             ++item)
            if (item->d_tag == tag) return item->d_un.d_val;
    }
    return 0;
}

bool Module::is_libc() const {
    const Word name = entry(DT_SONAME);
    return name != 0 && same_text(table<const char>(DT_STRTAB) + name, "libc.so.6");
}

TALLIS_UNCOUNTED Elf64_Sym* Module::find(const char* name) const {
    Elf64_Sym* found = nullptr;
    for_each_definition(name, [&](Elf64_Sym& symbol) { found = &symbol; });
    return found;
}

TALLIS_UNCOUNTED bool Module::protect(Word address, std::size_t size, bool writable) const {
    const Elf64_Phdr* segment = segment_around(address);
    if (segment == nullptr) return false;
    // The linker makes read-only only the whole pages of that segment.
    const Word page = address & -page_size;
    const bool is_sealed = segment_around(page + page_size - 1, PT_GNU_RELRO) != nullptr;
    if ((segment->p_flags & PF_W) != 0 && !is_sealed) return true;
    const int protection =
        PROT_READ | (writable ? PROT_WRITE : 0) | ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    return system_call(SYS_mprotect, page, address + size - page, protection) == 0;
}

TALLIS_UNCOUNTED bool Module::store(Word* place, Word value) const {
    return while_writable(word_of(place), sizeof value,
                          [=] { __atomic_store_n(place, value, __ATOMIC_RELEASE); });
}

}  // namespace tallis::io_hooks
