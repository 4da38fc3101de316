#include "translator/profile/origins.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "translator/platform/program_memory.hpp"

namespace tallis::translator {
namespace {

Address unwind_header_of(Address file_start) {
    const std::optional<Elf64_Ehdr> file = read_from_program<Elf64_Ehdr>(file_start);
    if (!file || std::memcmp(file->e_ident, ELFMAG, SELFMAG) != 0) return {};
    std::uint64_t bias = 0;
    for (std::uint64_t index = 0; index < file->e_phnum; ++index) {
        const std::optional<Elf64_Phdr> segment =
            read_from_program<Elf64_Phdr>(file_start + file->e_phoff + index * sizeof(Elf64_Phdr));
        if (!segment) break;
        if (segment->p_type == PT_LOAD && segment->p_offset == 0)
            bias = value_of(file_start) - segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME) return Address{bias + segment->p_vaddr};
    }
    return {};
}

std::span<const Origin::Function> functions_after(Address unwind_header) {
    struct Header {
        std::array<std::uint8_t, 4> version_and_encodings;
        std::int32_t frames;
        std::uint32_t count;
    };
    // What every linker writes: 32-bit numbers, with the table's counted from the header.
    constexpr std::array<std::uint8_t, 4> usual{1, 0x1b, 0x03, 0x3b};
    const std::optional<Header> header = read_from_program<Header>(unwind_header);
    const Address table = unwind_header + sizeof(Header);
    if (!header || header->version_and_encodings != usual ||
        !is_readable(table, header->count * sizeof(Origin::Function))) {
        return {};
    }
    return {pointer_to<Origin::Function>(table), header->count};
}

}  // namespace

Address Origin::function_around(Address address) const {
    const auto distance = static_cast<std::int64_t>(address - unwind_header);
    const auto after = std::ranges::upper_bound(functions, distance, {}, &Function::start);
    if (after == functions.begin()) return {};
    return unwind_header + static_cast<std::uint64_t>(std::int64_t{after[-1].start});
}

std::uint32_t Origins::add(const MappedArea& area, Address header) {
    const bool is_named = area.name.starts_with('/') && !area.name.starts_with("/memfd:");
    if (!is_named && area.name != "[vdso]") return 0;
    Origin origin{store_.add_file(area.name, 0), value_of(area.range.begin) - area.offset,
                  unwind_header_of(header)};
    origin.functions = functions_after(origin.unwind_header);
    const auto is_same = [&](const Origin& known) {
        return known.file == origin.file && known.bias == origin.bias &&
               known.unwind_header == origin.unwind_header &&
               known.functions.size() == origin.functions.size();
    };
    const Origin* found = std::ranges::find_if(known_, is_same);
    if (found == known_.end()) {
        if (known_.room() == 0) return 0;
        known_.append(origin);
    }
    return static_cast<std::uint32_t>(found - known_.begin());
}

Origin Origins::operator[](std::uint32_t number) {
    if (number != 0) return known_[number];
    if (const int process = own_process_id(); std::exchange(process_, process) != process)
        anonymous_file_ = store_.add_file("", process);
    return {.file = anonymous_file_};
}

}  // namespace tallis::translator
