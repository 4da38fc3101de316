// Reads the headers of an executable, and maps it as the kernel would.
#pragma once

#include <elf.h>

#include <array>
#include <optional>
#include <span>

#include "translator/platform/address.hpp"
#include "translator/platform/text.hpp"
#include "translator/problem.hpp"

namespace tallis::translator {

struct LoadedImage {
    std::uint64_t bias = 0;
    Address entry{};
    Address headers{};
    AddressRange code;
    AddressRange whole;
};

class ElfFile {
public:
    // The descriptor stays the caller's.
    explicit ElfFile(long descriptor);

    // Anything but Problem::none means that we cannot load it, whether or not the kernel can.
    [[nodiscard]] Problem problem() const { return problem_; }

    [[nodiscard]] std::span<const Elf64_Phdr> segments() const {
        return std::span{segments_}.first(header_.e_phnum);
    }
    [[nodiscard]] bool is_movable() const { return header_.e_type == ET_DYN; }
    [[nodiscard]] bool wants_executable_stack() const;
    [[nodiscard]] const Path& interpreter() const { return interpreter_; }  // empty if static
    [[nodiscard]] AddressRange extent() const;

    // A movable one goes to `hint` if there is room.
    [[nodiscard]] std::optional<LoadedImage> load(Address hint) const;

private:
    Problem read_headers();
    [[nodiscard]] bool map_segment(const Elf64_Phdr& segment, std::uint64_t bias) const;

    long descriptor_;
    Elf64_Ehdr header_{};
    std::array<Elf64_Phdr, 128> segments_;
    Path interpreter_;
    Problem problem_;
};

}  // namespace tallis::translator
