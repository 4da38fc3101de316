// Small files, and the fields and numbers in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tallis::core {

// Empty on failure, with errno set: EFBIG beyond `limit` bytes. A program's I/O hooks do not see
// it.
std::optional<std::string> read_file(const std::string& path, std::size_t limit = 1U << 20U);
// Sorted. Empty if the folder cannot be read.
std::vector<std::string> list_folder(const std::string& path);

// Removes the first field and its separator from `text`, and returns it trimmed.
std::string_view take_until(std::string_view& text, char separator);
// Trimmed, without empty lines, `#` comments or a byte-order mark.
std::vector<std::string_view> data_lines(std::string_view text);
// Decimal, or hexadecimal after 0x.
std::optional<std::uint64_t> parse_number(std::string_view text);
// `0-3,8`, sorted and each once. Empty unless it is well formed and all are below `limit`.
std::optional<std::vector<int>> parse_ranges(std::string_view text, int limit);

}  // namespace tallis::core
