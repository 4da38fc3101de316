// One number that the kernel shows in a file, and the reading of several at once.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tallis::sources::system {

// Which of Tallis's own totals the kernel adds to this number.
enum class OwnShare : std::uint8_t { none, bytes_read, bytes_written, reads, writes };

struct Probe {
    std::string name;
    std::string description;
    std::string_view unit;

    std::string path;
    std::string row;  // the first word of its line, without a colon; empty if the file has one line
    int column = 0;   // among the numbers after that
    long double scale = 1;
    bool instant = false;

    // For a running total.
    std::uint64_t modulus = 0;  // at which it wraps around
    double fastest = 0;         // if so, the most that it can gain in a second
    std::uint64_t ceiling = 0;  // at which it sticks
    OwnShare own_share = OwnShare::none;
};

// Unscaled, and in two's complement. Empty if its file or its line is gone, or holds no number.
using Raw = std::optional<std::uint64_t>;

// Reads the probes that are in the first one's file, and leaves the others' values alone. It
// neither allocates nor locks. Returns 0, or why the file could not be read.
int read_together(std::span<const Probe> probes, std::span<Raw> values) noexcept;

}  // namespace tallis::sources::system
