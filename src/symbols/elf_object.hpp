// A program or a library on disk, with its separate debugging file if it has one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symbols/elfutils.hpp"
#include "symbols/symbol_table.hpp"

namespace tallis::symbols {

class ElfObject {
public:
    // `[vdso]` is this process's own. Needs has_elfutils().
    explicit ElfObject(const std::string& path);

    explicit operator bool() const { return image_ != nullptr; }

    // The address that the file's own tables give to the byte at this offset.
    [[nodiscard]] std::uint64_t address_of(std::uint64_t offset) const;
    // From its symbols, its PLT and, for stripped code, its unwinding tables. It must outlive them.
    [[nodiscard]] SymbolTable read_symbols() const;
    // The one of its two files that may have DWARF.
    [[nodiscard]] Elf* debugging_file() const {
        return debugging_ ? debugging_.get() : image_.get();
    }

private:
    struct Close {
        void operator()(Elf* elf) const { elfutils().elf_end(elf); }
    };
    using Handle = std::unique_ptr<Elf, Close>;

    static Handle open(const std::string& path);
    void find_debugging_file(const std::string& path);
    void add_unwinding_bounds(SymbolTable& table) const;

    std::vector<char> vdso_;
    Handle image_;
    Handle debugging_;
    std::vector<GElf_Phdr> segments_;
};

}  // namespace tallis::symbols
