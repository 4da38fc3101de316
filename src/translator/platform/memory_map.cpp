#include "translator/platform/memory_map.hpp"

#include <cstring>

#include "translator/platform/text.hpp"

namespace tallis::translator {

MappedArea parse_mapped_area(std::string_view line) {
    MappedArea area;
    area.range.begin = Address{parse_number<std::uint64_t>(take_field(line, '-'), 16)};
    area.range.end = Address{parse_number<std::uint64_t>(take_field(line, ' '), 16)};
    const std::string_view permissions = take_field(line, ' ');
    area.readable = permissions.starts_with('r');
    area.writable = permissions.find('w') != std::string_view::npos;
    area.executable = permissions.find('x') != std::string_view::npos;
    area.shared = permissions.find('s') != std::string_view::npos;
    area.offset = parse_number<std::uint64_t>(take_field(line, ' '), 16);
    take_field(line, ' ');  // device
    area.inode = parse_number<std::uint64_t>(take_field(line, ' '));
    area.name = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    return area;
}

std::optional<MappedArea> MemoryMap::next() {
    if (!is_open()) return std::nullopt;
    while (unread_.find('\n') == std::string_view::npos) {
        const std::size_t kept = unread_.size();
        if (kept != 0) std::memmove(buffer_.data<char>(), unread_.data(), kept);
        const long added = file_.read(buffer_.data<char>() + kept, buffer_.range().size() - kept);
        if (added <= 0) return std::nullopt;
        unread_ = {buffer_.data<char>(), kept + static_cast<std::size_t>(added)};
    }
    return parse_mapped_area(take_field(unread_, '\n'));
}

}  // namespace tallis::translator
