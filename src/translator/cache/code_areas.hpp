// The executable parts of the address space that code has been translated from.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "translator/platform/mapping.hpp"

namespace tallis::translator {

struct CodeArea {
    AddressRange range;
    bool changeable = false;     // with no system call that we would see
    std::uint32_t origin = 0;    // for a profile
    std::uint64_t identity = 0;  // of the file and the part of it, if it is one whole mapping
};

class Origins;
struct MappedArea;

class CodeAreas {
public:
    // Where not every system call is seen, memory with no file behind it is never trusted.
    explicit CodeAreas(bool sees_every_call) : sees_every_call_{sees_every_call} {}

    [[nodiscard]] bool is_mapped() const { return known_.is_mapped(); }

    // Nothing if the address cannot be executed, or cannot be read.
    std::optional<CodeArea> find(Address address);

    // Empty unless code has been read there.
    [[nodiscard]] AddressRange known_at(Address address) const;

    // Its code is changeable, as a write to a file shows through a private mapping.
    void note_writable_file(std::uint64_t inode) {
        if (std::ranges::count(writable_files_, inode) != 0) return;
        writable_files_[writable_file_count_++ % writable_files_.size()] = inode;
    }

    void note_origins_in(Origins& origins) { origins_ = &origins; }

    // The program's seccomp filter might kill us for it.
    void never_start_threads() { may_start_threads_ = false; }

    // From now on. Returns false if that was so already.
    bool distrust_all() { return !std::exchange(distrusts_all_, true); }

    // Returns whether any of it was known.
    bool forget(AddressRange range);

    [[nodiscard]] bool is_nearly_full() const { return known_.room() < 16; }
    void clear() { known_.resize(0); }

private:
    [[nodiscard]] CodeArea describe(const MappedArea& area, Address file_start) const;
    void learn_libraries();
    [[nodiscard]] std::optional<CodeArea> ask_kernel(Address address) const;

    bool sees_every_call_;
    bool is_starting_ = sees_every_call_;
    Origins* origins_ = nullptr;
    bool distrusts_all_ = false;
    bool may_start_threads_ = true;
    std::array<std::uint64_t, 256> writable_files_{};
    std::size_t writable_file_count_ = 0;
    Pool<CodeArea> known_{1U << 17U};
};

}  // namespace tallis::translator
