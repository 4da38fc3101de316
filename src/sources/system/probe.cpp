#include "sources/system/probe.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/event_name.hpp"
#include "core/own_io.hpp"
#include "core/text.hpp"

namespace tallis::sources::system {
namespace {

std::string_view take_word(std::string_view& text, std::string_view ends = " \t") {
    text = core::trimmed(text);
    const std::string_view word = text.substr(0, text.find_first_of(ends));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    return word;
}

Raw number_at(std::string_view numbers, int column) {
    for (; column > 0; --column) take_word(numbers);
    const std::string_view word = take_word(numbers);
    const bool is_negative = word.starts_with('-');
    const Raw number = core::parse_number(word.substr(is_negative ? 1 : 0));
    return number && is_negative ? Raw{-*number} : number;
}

}  // namespace

int read_together(std::span<const Probe> probes, std::span<Raw> values) noexcept {
    const std::string& path = probes.front().path;
    std::size_t wanted = 0;
    for (std::size_t index = 0; index < probes.size(); ++index) {
        if (probes[index].path != path) continue;
        values[index].reset();
        ++wanted;
    }
    const auto take_line = [&](std::string_view line) {
        std::string_view numbers = line;
        const std::string_view row = take_word(numbers, " \t:");
        for (std::size_t index = 0; index < probes.size(); ++index) {
            const Probe& probe = probes[index];
            if ((!probe.row.empty() && probe.row != row) || probe.path != path || values[index])
                continue;
            values[index] = number_at(probe.row.empty() ? line : numbers, probe.column);
            if (values[index]) --wanted;
        }
    };

    // Opened each time, so that the program keeps all its descriptors, and a device that is gone
    // is noticed. A line that does not end in time is cut short, and so is never taken for a
    // number.
    const core::Descriptor file = core::open_to_read(path.c_str());
    if (!file) return errno;
    std::array<char, 4096> buffer;
    for (std::size_t kept = 0; wanted != 0 && kept < buffer.size();) {
        const long got = core::read_own(file.number(), std::span{buffer}.subspan(kept));
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return got < 0 ? errno : 0;
        std::string_view text{buffer.data(), kept + static_cast<std::size_t>(got)};
        while (wanted != 0 && text.find('\n') != std::string_view::npos)
            take_line(core::take_until(text, '\n'));
        kept =
            static_cast<std::size_t>(std::ranges::copy(text, buffer.begin()).out - buffer.begin());
    }
    return 0;
}

}  // namespace tallis::sources::system
