#include "translator/profile/unwind_table.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "translator/platform/program_memory.hpp"

namespace tallis::translator {
namespace {

// How a function's description begins, in the encoding that compilers use.
struct Description {
    std::uint32_t length;
    std::uint32_t common_part;  // 0 if this is one itself
    std::int32_t start;         // from this field
    std::uint32_t size;
};

std::uint64_t widened(std::int32_t distance) {
    return static_cast<std::uint64_t>(std::int64_t{distance});
}

Description description_at(Address place) {
    Description description{};
    std::memcpy(&description, pointer_to(place), sizeof description);
    return description;
}

Address start_of(Address place) {
    return place + offsetof(Description, start) + widened(description_at(place).start);
}

// Section headers are not loaded, so they come from the file.
AddressRange descriptions_in(std::string_view path, const Elf64_Ehdr& elf, std::uint64_t bias) {
    const File file{Path{path}.c_str()};
    const auto section = [&](std::uint64_t index) {
        Elf64_Shdr header{};
        file.read_at(elf.e_shoff + index * sizeof header, &header, sizeof header);
        return header;
    };
    const std::uint64_t names = section(elf.e_shstrndx).sh_offset;
    for (std::uint64_t index = 0; index < elf.e_shnum; ++index) {
        const Elf64_Shdr header = section(index);
        std::array<char, sizeof ".eh_frame" + 1> name{};
        file.read_at(names + header.sh_name, name.data(), name.size() - 1);
        const Address begin{bias + header.sh_addr};
        if (std::string_view{name.data()} == ".eh_frame") return {begin, begin + header.sh_size};
    }
    return {};
}

}  // namespace

UnwindTable UnwindTable::of(Address file_start, std::string_view path, Pool<Line>& room) {
    UnwindTable table;
    const std::optional<Elf64_Ehdr> elf = read_from_program<Elf64_Ehdr>(file_start);
    if (!elf || std::memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0) return table;
    std::uint64_t bias = 0;
    for (std::uint64_t index = 0; index < elf->e_phnum; ++index) {
        const std::optional<Elf64_Phdr> segment =
            read_from_program<Elf64_Phdr>(file_start + elf->e_phoff + index * sizeof(Elf64_Phdr));
        if (!segment) return table;
        if (segment->p_type == PT_LOAD && segment->p_offset == 0)
            bias = value_of(file_start) - segment->p_vaddr;
        if (segment->p_type != PT_GNU_EH_FRAME) continue;
        table.take_ready_made(Address{bias + segment->p_vaddr});
        return table;
    }
    table.make(descriptions_in(path, *elf, bias), room);
    return table;
}

void UnwindTable::take_ready_made(Address header) {
    struct Header {
        std::array<std::uint8_t, 4> version_and_encodings;
        std::int32_t descriptions;
        std::uint32_t count;
    };
    // What every linker writes: 32-bit numbers, with the table's counted from the header.
    constexpr std::array<std::uint8_t, 4> usual{1, 0x1b, 0x03, 0x3b};
    const std::optional<Header> found = read_from_program<Header>(header);
    const Address lines = header + sizeof(Header);
    if (!found || found->version_and_encodings != usual ||
        !is_readable(lines, found->count * sizeof(Line)))
        return;
    base_ = header;
    lines_ = {pointer_to<Line>(lines), found->count};
}

void UnwindTable::make(AddressRange descriptions, Pool<Line>& room) {
    if (!is_readable(descriptions.begin, descriptions.size())) return;
    base_ = descriptions.begin;
    Line* const first = room.end();
    for (Address place = base_; place + sizeof(Description) <= descriptions.end && room.room() != 0;
         place = place + sizeof(std::uint32_t) + description_at(place).length) {
        if (description_at(place).length != 0 && description_at(place).common_part != 0) {
            room.append({static_cast<std::int32_t>(start_of(place) - base_),
                         static_cast<std::int32_t>(place - base_)});
        }
    }
    std::ranges::sort(first, room.end(), {}, &Line::start);
    lines_ = {first, room.end()};
}

UnwindTable::Extent UnwindTable::extent_around(Address address) const {
    const auto after = std::ranges::upper_bound(lines_, static_cast<std::int64_t>(address - base_),
                                                {}, &Line::start);
    const Address next =
        after == lines_.end() ? Address{UINT64_MAX} : base_ + widened(after->start);
    if (after == lines_.begin()) return {{{}, next}};
    const Address start = base_ + widened(after[-1].start);
    const Address place = base_ + widened(after[-1].description);
    const Address end =
        start_of(place) == start ? std::min(next, start + description_at(place).size) : next;
    return address < end ? Extent{{start, end}, true} : Extent{{end, next}};
}

}  // namespace tallis::translator
