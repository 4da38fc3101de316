// Small files, and the fields and numbers in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/descriptor.hpp"

namespace tallis::core {

// Empty on failure, with errno set: EFBIG beyond `limit` bytes. A program's I/O hooks do not see
// it.
std::optional<std::string> read_file(const std::string& path, std::size_t limit = 1U << 20U);
// Trimmed. Empty if the file cannot be read.
std::string text_in(const std::string& path);
std::optional<std::uint64_t> number_in(const std::string& path);

// These two neither allocate nor lock, and set errno on failure. The second makes one read, from
// the start of the file, which is all that a short file of /proc or /sys takes.
Descriptor open_to_read(const char* path) noexcept;
std::string_view read_start(const Descriptor& file, std::span<char> buffer) noexcept;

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
