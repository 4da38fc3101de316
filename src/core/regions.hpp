// Named, nested regions of one thread: which are open, and what each visit to one counted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/open_visits.hpp"

namespace tallis::core {

// One pass through a region. Each value is a difference from its beginning, or an instant value.
struct Visit {
    std::string name;
    std::uint64_t number = 0;  // visits are numbered as they begin
    std::optional<std::uint64_t> parent;
    std::vector<std::int64_t> values;
    std::vector<std::vector<std::int64_t>> interim;
    bool complete = true;  // no reading of it missed anything
};

// It takes readings from its caller, and reuses the memory of visits that have ended. A name means
// the innermost open region of that name, so regions may also overlap.
class RegionStack {
public:
    // One flag for each value of a reading: whether it is an instant value, not a running total.
    explicit RegionStack(const std::vector<bool>& instant)
        : instant_(instant.begin(), instant.end()) {}

    // Returns the place for the first reading, so that the region does not count this call.
    [[nodiscard]] std::span<std::int64_t> begin(std::string_view name);
    // These two do nothing, and say so, unless the region is open.
    [[nodiscard]] bool note(std::string_view name, std::span<const std::int64_t> now);
    // The visit lasts until the next one begins.
    [[nodiscard]] const Visit* end(std::string_view name, std::span<const std::int64_t> now);
    // Something was missed, in every region that is open.
    void spoil();

    [[nodiscard]] std::span<const Visit> open() const { return visits_.all(); }

private:
    void measure(std::span<const std::int64_t> now, std::span<std::int64_t> first) const;

    std::vector<char> instant_;
    OpenVisits<Visit> visits_;  // whose `values` are their first readings
    std::uint64_t begun_ = 0;
};

}  // namespace tallis::core
