// What a thread's stat file in /proc says of it.
#pragma once

#include "translator/platform/kernel.hpp"
#include "translator/platform/text.hpp"

namespace tallis::translator {

struct ThreadStatus {
    char state = 'X';    // as ps shows it; dead if /proc does not tell
    unsigned flags = 0;  // the kernel's PF_ bits

    [[nodiscard]] bool is_ending() const {
        constexpr unsigned exiting = 0x4;  // PF_EXITING, which a zombie keeps
        return state == 'X' || (flags & exiting) != 0;
    }
};

inline ThreadStatus read_thread_status(const char* path) {
    const File file{path};
    Text<256> line;
    line.fill([&](char* buffer, std::size_t capacity) { return file.read(buffer, capacity); });
    std::string_view fields = line.view().substr(line.view().rfind(')') + 1);
    take_field(fields, ' ');
    const std::string_view state = take_field(fields, ' ');
    if (state.empty()) return {};
    for (int skipped = 0; skipped < 5; ++skipped) take_field(fields, ' ');
    return {state.front(), parse_number<unsigned>(fields)};
}

}  // namespace tallis::translator
