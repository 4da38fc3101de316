// One thread's regions: its event set, those that are open, and the totals of each.
#pragma once

#include <tallis/tallis.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "api/region_log.hpp"
#include "core/open_visits.hpp"

namespace tallis::api {

inline constexpr std::size_t longest_region_name = 4096;

// Only its thread calls it. Members may throw Error.
class ThreadRegions {
public:
    explicit ThreadRegions(RegionLog& log) : log_{log} {}

    // For the calling thread. One that follows another adds to the same totals.
    void attach();
    // Regions that are still open stay unfinished, with what they have counted.
    void detach();
    // In a forked child, where its totals are the parent's.
    void abandon() noexcept { set_.reset(); }

    const char* begin(const char* name);
    bool end(const char* name);
    tallis_region_totals read(std::string_view name, std::span<std::int64_t> values) const;
    bool reset(std::string_view name);

private:
    struct Name;
    struct Node {
        Name* name = nullptr;
        const Node* parent = nullptr;
        report::JournalRegion* region = nullptr;
        report::Index index = report::none;
    };
    struct Name {
        std::string text;
        std::map<const Node*, Node> by_parent;
        Node* latest = nullptr;  // while any is open, that one
        std::size_t depth = 0;   // of its open visits

        [[nodiscard]] bool is(const char* other) const {
            return text.c_str() == other || std::strcmp(text.c_str(), other) == 0;
        }
    };

    // A visit that is open, or the room for one.
    struct Visit {
        Node* node = nullptr;
        std::vector<std::int64_t> first;  // reading
    };

    Name& name_for(const char* text);
    Node& node_for(Name& name);
    // What a marker seldom needs is out of line.
    [[gnu::noinline]] Name& find_name(const char* text);
    [[gnu::noinline]] Node& find_node(Name& name, const Node* parent);
    [[gnu::noinline]] bool make_innermost(const char* name);
    [[gnu::noinline]] void add_room();
    [[gnu::noinline]] void read_in_full();
    [[gnu::noinline]] void forget_miss();
    [[gnu::noinline]] void label();
    [[gnu::noinline]] void note_failure(const Error& error);
    [[nodiscard]] Node* innermost() const;
    void read_set();
    void take_reading();
    void close_innermost();
    [[gnu::noinline]] void note_miss(const core::Reason& reason);

    RegionLog& log_;
    std::optional<core::EventSet> set_;
    // Translation slows the program, so it runs only within regions. Starting the PMU is slow.
    bool rests_between_regions_ = false;
    bool has_missed_ = false;   // anything, in the regions that are open
    std::uint64_t rounds_ = 0;  // outermost visits
    std::uint64_t next_label_ = 1;
    std::vector<std::size_t> uncounted_;
    std::optional<std::size_t> duration_;
    core::OpenVisits<Visit> visits_;
    std::vector<std::int64_t> now_;
    std::vector<std::int64_t> last_;  // the reading at the latest marker

    std::unordered_map<std::string_view, std::unique_ptr<Name>> names_;
    std::array<Name*, 64> recent_{};  // by the address that a name was given at
    pid_t thread_ = 0;
    std::array<char, 16> thread_name_{};
};

}  // namespace tallis::api
