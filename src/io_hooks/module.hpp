// An ELF module in memory, which the dynamic linker may not have relocated yet.
#pragma once

#include <elf.h>

#include <span>

#include "io_hooks/platform.hpp"

namespace tallis::io_hooks {

class Module {
public:
    constexpr Module() = default;
    Module(Word base, std::span<const Elf64_Phdr> segments) : base_{base}, segments_{segments} {}
    // A position-independent one, by its ELF header. Empty if that is none.
    static Module at(Word header);

    [[nodiscard]] Word base() const { return base_; }
    [[nodiscard]] std::span<const Elf64_Phdr> segments() const { return segments_; }
    [[nodiscard]] const Elf64_Phdr* segment_around(Word address, Elf64_Word type = PT_LOAD) const;
    [[nodiscard]] bool is_libc() const;
    [[nodiscard]] bool is_same(const Module& other) const { return base_ == other.base_; }

    // Calls `visit(symbol)` for each version of the name that the module defines.
    template <typename Visit>
    void for_each_definition(const char* name, Visit visit) const {
        const auto* header = table<const std::uint32_t>(DT_GNU_HASH);
        if (header == nullptr) return;
        std::uint32_t hash = 5381;
        for (const char* letter = name; *letter != '\0'; ++letter)
            hash = hash * 33 + static_cast<unsigned char>(*letter);
        const std::uint32_t* buckets = header + 4 + 2 * std::size_t{header[2]};
        const std::uint32_t* hashes = buckets + header[0] - header[1];
        for (std::uint32_t index = buckets[hash % header[0]]; index != 0; ++index) {
            if ((hashes[index] ^ hash) <= 1 && same_text(name_of(index), name) &&
                symbol(index).st_shndx != SHN_UNDEF)
                visit(symbol(index));
            if ((hashes[index] & 1U) != 0) break;
        }
    }
    [[nodiscard]] Elf64_Sym* find(const char* name) const;

    // Calls `visit(relocation, slot)` for each, those of the PLT last.
    template <typename Visit>
    void for_each_relocation(Visit visit) const {
        for (const bool of_plt : {false, true}) {
            const std::span relocations{
                table<const Elf64_Rela>(of_plt ? DT_JMPREL : DT_RELA),
                entry(of_plt ? DT_PLTRELSZ : DT_RELASZ) / sizeof(Elf64_Rela)};
            for (const Elf64_Rela& relocation : relocations)
                visit(relocation, pointer_at<Word>(base_ + relocation.r_offset));
        }
    }
    [[nodiscard]] const char* name_in(const Elf64_Rela& relocation) const {
        return name_of(ELF64_R_SYM(relocation.r_info));
    }

    // Runs `change` while those bytes are writable. False if they cannot be made so.
    template <typename Change>
    bool while_writable(Word address, std::size_t size, Change change) const {
        if (!protect(address, size, true)) return false;
        change();
        protect(address, size, false);
        return true;
    }
    // One store, so that another thread sees the old value or the new.
    bool store(Word* place, Word value) const;

private:
    [[nodiscard]] Word entry(Elf64_Sxword tag) const;
    template <typename Element>
    [[nodiscard]] Element* table(Elf64_Sxword tag) const {
        const Word address = entry(tag);  // which glibc may have relocated
        return pointer_at<Element>(address != 0 && address < base_ ? base_ + address : address);
    }
    [[nodiscard]] Elf64_Sym& symbol(std::size_t index) const {
        return table<Elf64_Sym>(DT_SYMTAB)[index];
    }
    [[nodiscard]] const char* name_of(std::size_t index) const {
        return table<const char>(DT_STRTAB) + symbol(index).st_name;
    }
    bool protect(Word address, std::size_t size, bool writable) const;

    Word base_ = 0;
    std::span<const Elf64_Phdr> segments_;
};

extern Word page_size;  // whoever installs the hooks sets it first

#if defined(__x86_64__)
inline constexpr Word address_relocation = R_X86_64_64;
inline constexpr Word data_relocation = R_X86_64_GLOB_DAT;
inline constexpr Word call_relocation = R_X86_64_JUMP_SLOT;
inline constexpr Word thread_relocation = R_X86_64_TPOFF64;
inline constexpr Word own_machine = EM_X86_64;
#else
inline constexpr Word address_relocation = R_AARCH64_ABS64;
inline constexpr Word data_relocation = R_AARCH64_GLOB_DAT;
inline constexpr Word call_relocation = R_AARCH64_JUMP_SLOT;
inline constexpr Word thread_relocation = R_AARCH64_TLS_TPREL;
inline constexpr Word own_machine = EM_AARCH64;
#endif

inline bool is_own_kind(const Elf64_Ehdr& header) {
    return after_prefix(reinterpret_cast<const char*>(header.e_ident), ELFMAG) != nullptr &&
           header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == own_machine;
}

}  // namespace tallis::io_hooks
