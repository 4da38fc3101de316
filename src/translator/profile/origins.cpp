#include "translator/profile/origins.hpp"

#include <algorithm>

namespace tallis::translator {

std::uint32_t Origins::add(const MappedArea& area, Address header) {
    const bool is_named = area.name.starts_with('/') && !area.name.starts_with("/memfd:");
    if (!is_named && area.name != "[vdso]") return 0;
    const Origin origin{store_.add_file(area.name, 0), value_of(area.range.begin) - area.offset,
                        UnwindTable::of(header, area.name, made_lines_)};
    const auto is_same = [&](const Origin& known) {
        return known.file == origin.file && known.bias == origin.bias &&
               known.functions == origin.functions;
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
