// The perf_event system calls, and what their failures mean to a user.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "core/descriptor.hpp"
#include "core/refusal.hpp"

namespace tallis::sources::perf {

// Where an event counts: by default, in the calling thread on any CPU.
struct Place {
    pid_t thread = 0;  // -1: any
    int cpu = -1;
    int cgroup = -1;  // a descriptor of its folder
};

// Empty on failure, with errno set.
core::Descriptor open_event(const perf_event_attr& attributes, Place place = {}, int leader = -1);

// False unless the kernel gave exactly that many words. errno is then 0 if it gave none, as it does
// for a pinned event that found no counter.
bool read_words(const core::Descriptor& event, std::span<std::uint64_t> words) noexcept;
bool set_enabled(const core::Descriptor& event, bool enabled) noexcept;

// An event's control page, followed by its ring of records if it has one.
class Mapping {
public:
    Mapping() = default;
    // Empty on failure, with errno set.
    Mapping(const core::Descriptor& event, std::size_t ring_pages);
    Mapping(Mapping&& other) noexcept { *this = std::move(other); }
    Mapping& operator=(Mapping&& other) noexcept;
    ~Mapping();

    [[nodiscard]] perf_event_mmap_page* page() const { return page_; }

private:
    perf_event_mmap_page* page_ = nullptr;
    std::size_t size_ = 0;
    pid_t process_ = 0;
};

// kernel.perf_event_paranoid, if it can be read.
std::optional<int> paranoia();
core::Refusal explain_failure(int error, const perf_event_attr& attributes, Place place,
                              std::optional<int> paranoia);

}  // namespace tallis::sources::perf
