// Sorts a session's events into the groups that the kernel schedules. It makes no system call.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <span>
#include <vector>

#include "core/source.hpp"
#include "sources/perf/encoding.hpp"

namespace tallis::sources::perf {

struct EncodedEvent {
    Encoding encoding;
    core::Modes modes = core::Modes::unspecified;
    std::size_t group = 0;
    std::uint64_t period = 0;  // of its overflows, if it has any
};

// What a group's times add to its events' samples.
enum class Timing : std::uint8_t {
    none,          // it is pinned: it counts all the time, or cannot be read
    running,       // it never waits, so all the time it ran is all the time there was
    both,          // it may have to wait for counters
    running_only,  // it is for a further type of core; the first type's group has the time enabled
};

struct Member {
    std::size_t event = 0;
    perf_event_attr attributes{};
    double scale = 1;
};

struct GroupPlan {
    Kind kind = Kind::core;
    Timing timing = Timing::both;
    std::vector<int> cpus;        // as in Part
    std::vector<Member> members;  // the leader first
    bool runs_on = false;         // between periods, which saves two system calls in each
    bool read_in_user_space = false;
};

// Disabled, and in user mode unless the event asks for, or only exists in, kernel mode.
perf_event_attr attributes_of(const Encoding& encoding, const Part& part, core::Modes modes);
// Lets the thread that an event counts read its register, where the system allows that.
void ask_for_user_access(perf_event_attr& attributes);

// In the order in which they start. The PMU's come last, to see the least of the others' starting.
std::vector<GroupPlan> plan_groups(std::span<const EncodedEvent> events,
                                   const core::Target& target);

}  // namespace tallis::sources::perf
