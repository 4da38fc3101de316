#include "translator/loader/elf_file.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "translator/platform/kernel.hpp"

namespace tallis::translator {
namespace {

constexpr std::uint64_t end_of_user_space = std::uint64_t{1} << 47U;

bool is_sound(const Elf64_Phdr& segment) {
    return segment.p_filesz <= segment.p_memsz && segment.p_memsz < end_of_user_space &&
           segment.p_vaddr < end_of_user_space &&
           (segment.p_filesz == 0 || (segment.p_vaddr - segment.p_offset) % page_size == 0);
}

int protection_of(const Elf64_Phdr& segment) {
    // Code must be readable to be translated.
    return ((segment.p_flags & (PF_R | PF_X)) != 0 ? PROT_READ : 0) |
           ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

void widen(AddressRange& range, Address begin, Address end) {
    range = range.size() == 0
                ? AddressRange{begin, end}
                : AddressRange{std::min(range.begin, begin), std::max(range.end, end)};
}

}  // namespace

ElfFile::ElfFile(long descriptor) : descriptor_{descriptor}, problem_{read_headers()} {
    if (problem_ != Problem::none) header_.e_phnum = 0;
}

Problem ElfFile::read_headers() {
    const auto read = [&](void* buffer, std::size_t size, std::uint64_t offset) {
        return kernel(SYS_pread64, descriptor_, buffer, size, offset) == static_cast<long>(size);
    };
    const bool is_whole = read(&header_, sizeof header_, 0);
    if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0) return Problem::foreign_format;
    if (header_.e_ident[EI_CLASS] == ELFCLASS32 &&
        (header_.e_machine == EM_386 || header_.e_machine == EM_X86_64)) {
        return Problem::not_64_bit;
    }
    if (!is_whole || header_.e_machine != EM_X86_64 ||
        (header_.e_type != ET_EXEC && !is_movable()) || header_.e_phentsize != sizeof(Elf64_Phdr) ||
        header_.e_phnum > segments_.size() ||
        !read(segments_.data(), segments().size_bytes(), header_.e_phoff)) {
        return Problem::foreign_format;
    }
    for (const Elf64_Phdr& segment : segments()) {
        if (segment.p_type == PT_LOAD && !is_sound(segment)) return Problem::foreign_format;
        if (segment.p_type != PT_INTERP || !interpreter_.view().empty()) continue;
        const long length = interpreter_.fill([&](char* buffer, std::size_t capacity) {
            const std::size_t size = segment.p_filesz;
            const bool is_text = size >= 2 && size <= capacity &&
                                 read(buffer, size, segment.p_offset) && buffer[size - 1] == '\0';
            return is_text ? static_cast<long>(std::strlen(buffer)) : 0;
        });
        if (length == 0) return Problem::foreign_format;
    }
    return extent().size() == 0 ? Problem::foreign_format : Problem::none;
}

bool ElfFile::wants_executable_stack() const {
    return std::ranges::any_of(segments(), [](const Elf64_Phdr& segment) {
        return segment.p_type == PT_GNU_STACK && (segment.p_flags & PF_X) != 0;
    });
}

AddressRange ElfFile::extent() const {
    AddressRange extent;
    for (const Elf64_Phdr& segment : segments()) {
        if (segment.p_type != PT_LOAD) continue;
        const Address begin{segment.p_vaddr};
        widen(extent, align_down(begin, page_size), align_up(begin + segment.p_memsz, page_size));
    }
    return extent;
}

bool ElfFile::map_segment(const Elf64_Phdr& segment, std::uint64_t bias) const {
    const Address begin{segment.p_vaddr + bias};
    const Address file_end = begin + segment.p_filesz;
    const int protection = protection_of(segment);
    Address mapped_end = align_down(begin, page_size);
    if (segment.p_filesz != 0) {
        const Address first_page = mapped_end;
        mapped_end = align_up(file_end, page_size);
        if (failed(kernel(SYS_mmap, first_page, mapped_end - first_page, protection,
                          MAP_PRIVATE | MAP_FIXED, descriptor_,
                          segment.p_offset - (begin - first_page)))) {
            return false;
        }
        if (segment.p_memsz > segment.p_filesz && (protection & PROT_WRITE) != 0) {
            std::memset(pointer_to(file_end), 0, mapped_end - file_end);
        }
    }
    const Address end = align_up(begin + segment.p_memsz, page_size);
    return end <= mapped_end || !failed(kernel(SYS_mmap, mapped_end, end - mapped_end,
                                               protection | PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0));
}

std::optional<LoadedImage> ElfFile::load(Address hint) const {
    const AddressRange wanted = extent();
    std::uint64_t alignment = page_size;
    for (const Elf64_Phdr& segment : segments()) {
        if (is_movable() && segment.p_type == PT_LOAD && std::has_single_bit(segment.p_align)) {
            alignment = std::max(alignment, segment.p_align);
        }
    }
    // Reserving the whole first finds a place. It is given up again so that holes stay holes.
    const std::uint64_t size = wanted.size() + alignment - page_size;
    const long place = kernel(
        SYS_mmap, is_movable() ? hint : wanted.begin, size, PROT_NONE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (is_movable() ? 0 : MAP_FIXED_NOREPLACE), -1,
        0);
    if (failed(place)) return std::nullopt;
    kernel(SYS_munmap, place, size);

    LoadedImage image{.bias = align_up(Address{to_word(place)}, alignment) - wanted.begin};
    image.entry = Address{header_.e_entry + image.bias};
    image.whole = {wanted.begin + image.bias, wanted.end + image.bias};
    for (const Elf64_Phdr& segment : segments()) {
        if (segment.p_type != PT_LOAD) continue;
        if (!map_segment(segment, image.bias)) return std::nullopt;
        const Address begin{segment.p_vaddr + image.bias};
        if ((segment.p_flags & PF_X) != 0) widen(image.code, begin, begin + segment.p_filesz);
        if (header_.e_phoff - segment.p_offset < segment.p_filesz) {
            image.headers = begin + (header_.e_phoff - segment.p_offset);
        }
    }
    return image;
}

}  // namespace tallis::translator
