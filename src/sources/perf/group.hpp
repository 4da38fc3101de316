// One open group of events, which the kernel starts, stops and schedules as a whole.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/source.hpp"
#include "sources/perf/kernel.hpp"
#include "sources/perf/plan.hpp"
#include "sources/perf/user_read.hpp"

namespace tallis::sources::perf {

class Group {
public:
    struct Opened {
        std::size_t event = 0;
        const perf_event_mmap_page* page = nullptr;  // if it is mapped
        core::Descriptor descriptor;
        Mapping mapping;
    };

    // Empty if the thread has ended. The plan must outlive it. Throws Error.
    static std::optional<Group> open(const GroupPlan& plan, Place place);
    // Throws Error if the PMU could never count them all at once.
    static void require_fit(const GroupPlan& plan);

    [[nodiscard]] const GroupPlan& plan() const { return *plan_; }
    [[nodiscard]] std::span<const Opened> members() const { return members_; }
    [[nodiscard]] bool has_pages() const { return has_pages_; }
    // False if the program has closed its descriptor.
    bool set_enabled(bool enabled) const noexcept {  // NOLINT(modernize-use-nodiscard)
        return perf::set_enabled(members_.front().descriptor, enabled);
    }

    // Adds each member's totals to its event's sample. Only the counted thread may use the pages.
    void add_to(std::span<core::Sample> samples, bool may_use_pages) const noexcept;

private:
    explicit Group(const GroupPlan& plan) : plan_{&plan} {}
    void map_pages();
    bool read_pages(std::uint64_t* counts) const noexcept;

    const GroupPlan* plan_;
    std::vector<Opened> members_;
    bool has_pages_ = false;
};

// Adds what read() gave for such a group to its events' samples.
void add_group_reading(const GroupPlan& plan, const std::uint64_t* words,
                       std::span<core::Sample> samples) noexcept;

}  // namespace tallis::sources::perf
