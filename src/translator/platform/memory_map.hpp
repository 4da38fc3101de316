// Reads a process's /proc/PID/maps without the heap.
#pragma once

#include <optional>
#include <string_view>

#include "translator/platform/address.hpp"
#include "translator/platform/kernel.hpp"
#include "translator/platform/mapping.hpp"

namespace tallis::translator {

struct MappedArea {
    AddressRange range;
    bool readable = false;
    bool writable = false;
    bool executable = false;
    bool shared = false;
    std::uint64_t offset = 0;
    std::uint64_t inode = 0;
    std::string_view name;  // valid until the next area is read
};

MappedArea parse_mapped_area(std::string_view line);

class MemoryMap {
public:
    explicit MemoryMap(const char* path = "/proc/thread-self/maps") : file_{path} {}

    [[nodiscard]] bool is_open() const { return file_.is_open() && buffer_.is_mapped(); }
    std::optional<MappedArea> next();

private:
    File file_;
    Mapping buffer_{5 * page_size};  // a line holds a path, with each byte escaped at worst
    std::string_view unread_;
};

}  // namespace tallis::translator
