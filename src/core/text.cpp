#include "core/text.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <utility>

#include "core/event_name.hpp"
#include "core/own_io.hpp"

namespace tallis::core {

Descriptor open_to_read(const char* path) noexcept {
    return Descriptor{static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC))};
}

std::string_view read_start(const Descriptor& file, std::span<char> buffer) noexcept {
    const long got = file ? read_own(file.number(), buffer, 0) : 0;
    return {buffer.data(), static_cast<std::size_t>(std::max(got, 0L))};
}

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
    const Descriptor file = open_to_read(path.c_str());
    if (!file) return std::nullopt;
    std::string text;
    for (std::size_t used = 0; used <= limit;) {
        text.resize(std::max<std::size_t>(2 * used, 4096));
        const long got = read_own(file.number(), std::span{text}.subspan(used));
        if (got < 0 && errno != EINTR) return std::nullopt;
        if (got == 0) return text.substr(0, used);
        used += static_cast<std::size_t>(std::max(got, 0L));
    }
    errno = EFBIG;
    return std::nullopt;
}

std::string text_in(const std::string& path) {
    return std::string{trimmed(read_file(path).value_or(""))};
}

std::optional<std::uint64_t> number_in(const std::string& path) {
    return parse_number(text_in(path));
}

std::vector<std::string> list_folder(const std::string& path) {
    const OwnIo own;
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry{path, error}, end; entry != end;
         entry.increment(error))
        names.push_back(entry->path().filename());
    std::sort(names.begin(), names.end());
    return names;
}

std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return trimmed(taken);
}

std::vector<std::string_view> data_lines(std::string_view text) {
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::string_view line = take_until(text, line_end);
        if (!line.empty() && !line.starts_with('#')) lines.push_back(line);
    }
    return lines;
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
    text = trimmed(text);
    const bool hexadecimal = same_name(text.substr(0, 2), "0x");
    if (hexadecimal) text.remove_prefix(2);
    std::uint64_t number = 0;
    const auto [end, error] =
        std::from_chars(text.begin(), text.end(), number, hexadecimal ? 16 : 10);
    return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

std::optional<std::vector<int>> parse_ranges(std::string_view text, int limit) {
    std::vector<std::pair<int, int>> ranges;
    while (!text.empty()) {
        std::string_view range = take_until(text, ',');
        if (range.empty()) continue;
        const bool single = range.find('-') == std::string_view::npos;
        const auto first = parse_number(take_until(range, '-'));
        const auto last = single ? first : parse_number(range);
        if (!first || !last || *first > *last || std::cmp_greater_equal(*last, limit))
            return std::nullopt;
        ranges.emplace_back(*first, *last);
    }
    std::sort(ranges.begin(), ranges.end());
    std::vector<int> numbers;
    for (const auto& [first, last] : ranges)
        for (int next = numbers.empty() ? first : std::max(first, numbers.back() + 1);
             next <= last;)
            numbers.push_back(next++);
    return numbers;
}

}  // namespace tallis::core
