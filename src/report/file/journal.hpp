// A file that a process maps and keeps its regions' totals in, so that a crash loses none.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

// What regions count.
inline constexpr const char* events_variable = "TALLIS_EVENTS";
// Names a folder. If set, each process leaves its journal there, and writes no result of its own.
inline constexpr const char* journals_variable = "TALLIS_JOURNALS";

struct RegionTotals {
    std::int64_t inclusive;
    std::int64_t exclusive;
    std::int64_t minimum;
    std::int64_t maximum;
};

// Its totals, one for each event, and then its name follow it.
struct JournalRegion {
    Index parent;
    std::int32_t thread;
    std::array<char, 16> thread_name;
    std::int64_t calls;
    std::int64_t open;  // falls only after the totals have taken a call in
    std::uint32_t incomplete;
    std::uint32_t name_size;

    RegionTotals* totals() { return reinterpret_cast<RegionTotals*>(this + 1); }
};

// One thread at a time may add to it. It holds no descriptor, and its memory never moves or goes.
// Members may throw Error.
class Journal {
public:
    // The file's name begins with `stem`.
    explicit Journal(const std::string& stem);

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] Index regions() const { return regions_; }

    // All but the regions' rows. It comes first, and a later one replaces it.
    void describe(const Recording& recording);
    JournalRegion& add_region(Index parent, std::string_view name);

    // What it holds now, even if its file has gone, as the result of a process that ends now.
    [[nodiscard]] Recording read() const;

private:
    char* reserve(std::size_t size);
    void commit(std::uint32_t kind);

    std::string path_;
    std::vector<std::span<char>> chunks_;
    std::span<char> free_;
    std::size_t file_size_ = 0;
    std::size_t events_ = 0;
    Index regions_ = 0;
};

bool is_journal(std::string_view bytes);
// Throws Error, whose message calls the file `name`.
Recording read_journal(std::string_view bytes, std::string_view name);

}  // namespace tallis::report
