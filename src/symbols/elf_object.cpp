#include "symbols/elf_object.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <span>

#include "core/descriptor.hpp"

namespace tallis::symbols {
namespace {

struct Section {
    Elf* elf = nullptr;
    GElf_Shdr header{};
    Elf_Scn* handle = nullptr;
    std::string_view name;

    [[nodiscard]] Elf_Data* data() const { return elfutils().elf_getdata(handle, nullptr); }
    [[nodiscard]] std::string_view name_of(const GElf_Sym& symbol) const {
        const char* text = elfutils().elf_strptr(elf, header.sh_link, symbol.st_name);
        return text != nullptr ? text : "";
    }
};

// By their numbers.
std::vector<Section> sections_of(Elf* elf) {
    const Elfutils& lib = elfutils();
    std::vector<Section> sections(1);
    std::size_t names = 0;
    lib.elf_getshdrstrndx(elf, &names);
    for (Elf_Scn* next = nullptr; (next = lib.elf_nextscn(elf, next)) != nullptr;) {
        Section& section = sections.emplace_back(Section{.elf = elf, .handle = next});
        lib.gelf_getshdr(next, &section.header);
        const char* name = lib.elf_strptr(elf, names, section.header.sh_name);
        section.name = name != nullptr ? name : "";
    }
    return sections;
}

std::string build_id_of(Elf* elf) {
    const void* bytes = nullptr;
    const ssize_t size = elfutils().dwelf_elf_gnu_build_id(elf, &bytes);
    if (size < 2) return "";
    return fmt::format("{:02x}", fmt::join(std::span{static_cast<const unsigned char*>(bytes),
                                                     static_cast<std::size_t>(size)},
                                           ""));
}

// Of `malloc` and `__libc_malloc`, the name that programs call.
int rank_of(const GElf_Sym& symbol, std::string_view name) {
    const auto underscores =
        static_cast<int>(std::min<std::size_t>(name.find_first_not_of('_'), 9));
    const bool is_old_version =
        name.find('@') != std::string_view::npos && name.find("@@") == std::string_view::npos;
    return (is_old_version ? 40 : 0) + (GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? 20 : 0) +
           underscores;
}

void add_symbols(const Section& section, std::span<const Section> sections, SymbolTable& table) {
    Elf_Data* data = section.data();
    GElf_Sym symbol{};
    for (int index = 0; elfutils().gelf_getsym(data, index, &symbol) != nullptr; ++index) {
        const int type = GELF_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx >= sections.size()) continue;
        const GElf_Shdr& home = sections[symbol.st_shndx].header;
        const std::string_view name = section.name_of(symbol);
        // Assembly often gives a function no type or size. Arm marks its code with `$x`.
        const bool is_label = type == STT_NOTYPE && !name.empty() && !name.starts_with('$');
        if ((home.sh_flags & SHF_EXECINSTR) == 0 ||
            !(type == STT_FUNC || type == STT_GNU_IFUNC || is_label))
            continue;
        table.add(
            {symbol.st_value,
             symbol.st_size != 0 ? symbol.st_value + symbol.st_size : home.sh_addr + home.sh_size,
             name.substr(0, name.find('@')), symbol.st_size != 0, rank_of(symbol, name)});
    }
}

std::map<std::uint64_t, std::string_view> imports_by_slot(std::span<const Section> sections) {
    std::map<std::uint64_t, std::string_view> imports;
    for (const Section& section : sections) {
        if (section.header.sh_type != SHT_RELA || section.header.sh_link >= sections.size())
            continue;
        const Section& names = sections[section.header.sh_link];
        Elf_Data* relocations = section.data();
        GElf_Rela entry{};
        GElf_Sym symbol{};
        for (int index = 0; elfutils().gelf_getrela(relocations, index, &entry) != nullptr;
             ++index) {
            const auto type = GELF_R_TYPE(entry.r_info);
            if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
                elfutils().gelf_getsym(names.data(), static_cast<int>(GELF_R_SYM(entry.r_info)),
                                       &symbol))
                imports[entry.r_offset] = names.name_of(symbol);
        }
    }
    return imports;
}

// On x86-64, a stub is named for the slot of its `jmp [rip + offset]`.
void add_stubs(std::span<const Section> sections, SymbolTable& table) {
    constexpr std::string_view jump = "\xff\x25";
    const std::map<std::uint64_t, std::string_view> imports = imports_by_slot(sections);
    for (const Section& section : sections) {
        const Elf_Data* data = section.name.starts_with(".plt") ? section.data() : nullptr;
        if (data == nullptr || data->d_buf == nullptr) continue;
        const std::string_view code{static_cast<const char*>(data->d_buf), data->d_size};
        const std::size_t size = section.header.sh_entsize == 8 ? 8 : 16;
        for (std::size_t offset = 0; offset < code.size(); offset += size) {
            const std::string_view stub = code.substr(offset, size);
            const std::uint64_t begin = section.header.sh_addr + offset;
            const std::size_t end = std::min(stub.find(jump), size) + jump.size() + 4;
            std::string_view name = "[plt]";
            if (std::int32_t distance = 0; end <= stub.size()) {
                std::memcpy(&distance, &stub[end - 4], 4);
                const auto found = imports.find(begin + end + static_cast<std::uint64_t>(distance));
                if (found != imports.end()) name = table.keep(std::string{found->second} + "@plt");
            }
            table.add({begin, begin + stub.size(), name, true});
        }
    }
}

// How the entries of that CIE give their addresses. It is the value that goes with the letter R.
std::optional<unsigned> address_encoding(const Dwarf_CIE& common) {
    const std::string_view letters = common.augmentation;
    if (!letters.starts_with('z')) return std::nullopt;
    const std::span data{common.augmentation_data, common.augmentation_data_size};
    std::size_t next = 0;
    for (const char letter : letters.substr(1)) {
        if (next >= data.size()) break;
        if (letter == 'R') return data[next];
        // A personality routine's address follows its encoding, whose low bits give its size.
        if (letter == 'P') next += (data[next] & 7U) == DW_EH_PE_udata4 ? 5U : 9U;
        if (letter == 'L') ++next;
    }
    return std::nullopt;
}

// .eh_frame has an entry for every function that can be unwound. Its index, .eh_frame_hdr, is
// quicker to read, but a static program has none.
void add_frame_entries(const Section& frames, SymbolTable& table) {
    Elf_Data* data = frames.data();
    GElf_Ehdr header{};
    if (data == nullptr || data->d_buf == nullptr || !elfutils().gelf_getehdr(frames.elf, &header))
        return;
    std::map<Dwarf_Off, std::optional<unsigned>> encodings;
    Dwarf_CFI_Entry entry{};
    for (Dwarf_Off offset = 0, next = 0;
         elfutils().dwarf_next_cfi(header.e_ident, data, true, offset, &next, &entry) == 0;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            encodings[offset] = address_encoding(entry.cie);
            continue;
        }
        const Dwarf_FDE& function = entry.fde;
        std::int32_t distance = 0;
        if (encodings[function.CIE_pointer] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
            function.end - function.start < 4)
            continue;
        std::memcpy(&distance, function.start, sizeof distance);
        const std::ptrdiff_t place = function.start - static_cast<const std::uint8_t*>(data->d_buf);
        table.add(
            {frames.header.sh_addr + static_cast<std::uint64_t>(place + distance), UINT64_MAX});
    }
}

}  // namespace

ElfObject::Handle ElfObject::open(const std::string& path) {
    const Elfutils& lib = elfutils();
    const core::Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    Handle elf{file ? lib.elf_begin(file.number(), ELF_C_READ_MMAP, nullptr) : nullptr};
    GElf_Ehdr header{};
    if (!elf || lib.gelf_getehdr(elf.get(), &header) == nullptr) return nullptr;
    lib.elf_cntl(elf.get(), ELF_C_FDREAD);
    return elf;
}

ElfObject::ElfObject(const std::string& path) {
    const Elfutils& lib = elfutils();
    const auto* own = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
    if (path == "[vdso]" && own != nullptr) {
        const auto* bytes = reinterpret_cast<const char*>(own);
        vdso_.assign(bytes, bytes + own->e_shoff + own->e_shnum * own->e_shentsize);
        image_.reset(lib.elf_memory(vdso_.data(), vdso_.size()));
    } else if (path.starts_with('/')) {
        image_ = open(path);
    }
    if (!image_) return;
    for (GElf_Phdr segment{};
         lib.gelf_getphdr(image_.get(), static_cast<int>(segments_.size()), &segment);)
        segments_.push_back(segment);
    find_debugging_file(path);
}

// In the places that gdb looks, and never on the network.
void ElfObject::find_debugging_file(const std::string& path) {
    const std::string id = build_id_of(image_.get());
    if (id.empty()) return;
    std::vector<std::string> candidates{
        fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))};
    GElf_Word checksum = 0;
    if (const char* link = elfutils().dwelf_elf_gnu_debuglink(image_.get(), &checksum)) {
        const std::string folder = std::filesystem::path{path}.parent_path();
        for (const std::string& place : {folder, folder + "/.debug", "/usr/lib/debug" + folder})
            candidates.push_back(place + '/' + link);
    }
    for (const std::string& candidate : candidates) {
        Handle elf = candidate != path ? open(candidate) : nullptr;
        if (!elf || build_id_of(elf.get()) != id) continue;
        debugging_ = std::move(elf);
        return;
    }
}

std::uint64_t ElfObject::address_of(std::uint64_t offset) const {
    for (const GElf_Phdr& segment : segments_) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
    }
    return offset;
}

// .eh_frame_hdr ends in a sorted table with the start of every function that can be unwound.
void ElfObject::add_unwinding_bounds(SymbolTable& table) const {
    constexpr std::string_view usual_header{"\x01\x1b\x03\x3b"};
    constexpr std::size_t header_size = 12;
    std::size_t size = 0;
    const char* bytes = elfutils().elf_rawfile(image_.get(), &size);
    for (const GElf_Phdr& segment : segments_) {
        if (segment.p_type != PT_GNU_EH_FRAME || segment.p_offset > size) continue;
        const std::string_view index =
            std::string_view{bytes, size}.substr(segment.p_offset, segment.p_filesz);
        if (!index.starts_with(usual_header)) continue;
        for (std::size_t entry = header_size; entry + 8 <= index.size(); entry += 8) {
            std::int32_t distance = 0;
            std::memcpy(&distance, &index[entry], sizeof distance);
            table.add({segment.p_vaddr + static_cast<std::uint64_t>(distance), UINT64_MAX});
        }
    }
}

SymbolTable ElfObject::read_symbols() const {
    SymbolTable table;
    for (Elf* elf : {image_.get(), debugging_.get()}) {
        if (elf == nullptr) continue;
        const std::vector<Section> sections = sections_of(elf);
        for (const Section& section : sections) {
            if (section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM)
                add_symbols(section, sections, table);
        }
        if (elf != image_.get()) continue;
        add_stubs(sections, table);
        const bool has_index =
            std::ranges::count(segments_, PT_GNU_EH_FRAME, &GElf_Phdr::p_type) != 0;
        for (const Section& section : sections) {
            const GElf_Shdr& header = section.header;
            if ((header.sh_flags & SHF_EXECINSTR) != 0)
                table.add({header.sh_addr, header.sh_addr + header.sh_size});
            if (section.name == ".eh_frame" && !has_index) add_frame_entries(section, table);
        }
    }
    add_unwinding_bounds(table);
    table.sort();
    return table;
}

}  // namespace tallis::symbols
