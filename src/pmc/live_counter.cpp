#include "pmc/live_counter.hpp"

#include <cerrno>

#include "sources/perf/encoder.hpp"
#include "sources/perf/plan.hpp"
#include "sources/perf/user_read.hpp"

namespace tallis::pmc {
namespace {

using namespace sources::perf;

perf_event_attr generic_counter(std::uint64_t id) {
    const Encoding encoding = encoder().encode({PERF_TYPE_HARDWARE, id});
    return attributes_of(encoding, part_on(encoding, sched_getcpu()), core::Modes::user);
}

}  // namespace

perf_event_attr instruction_counter() {
    return generic_counter(PERF_COUNT_HW_INSTRUCTIONS);
}

perf_event_attr cycle_counter() {
    perf_event_attr attributes = generic_counter(PERF_COUNT_HW_CPU_CYCLES);
#if defined(__aarch64__)
    attributes.config1 |= 1;  // the driver's `long` field
#endif
    return attributes;
}

LiveCounter::LiveCounter(perf_event_attr attributes, const LiveCounter* leader) {
    attributes.disabled = false;
    attributes.pinned = leader == nullptr;
    if (attributes.type != PERF_TYPE_SOFTWARE) ask_for_user_access(attributes);
    descriptor_ = open_event(attributes, {}, leader != nullptr ? leader->descriptor_.number() : -1);
    if (!descriptor_) explain_failure(errno, attributes, {}, paranoia()).raise();
    mapping_ = Mapping{descriptor_, 0};
    // The page is filled in when the event takes a counter.
    set_enabled(descriptor_, false);
    set_enabled(descriptor_, true);
}

std::optional<RegisterState> LiveCounter::peek() const {
    const volatile perf_event_mmap_page* page = mapping_.page();
    RegisterState state;
    const auto note_state = [&](std::uint32_t number) {
        state = {number, read_counter_register(number), page->pmc_width,
                 static_cast<std::uint64_t>(page->offset)};
        return state.raw;
    };
    std::uint64_t count = 0;
    if (page == nullptr || !read_from_page(*page, count, note_state)) return std::nullopt;
    return state;
}

std::optional<std::uint64_t> LiveCounter::count() const {
    std::uint64_t count = 0;
    return read_words(descriptor_, {&count, 1}) ? std::optional{count} : std::nullopt;
}

std::string why_no_user_reads() {
#if defined(__x86_64__)
    constexpr const char* fix = "as root, write 1 to /sys/bus/event_source/devices/cpu/rdpmc";
#else
    constexpr const char* fix =
        "run `sysctl kernel.perf_user_access=1` as root, on Linux 5.17 or later";
#endif
    return core::Reason{"the kernel does not let user mode read the counters", fix}.text();
}

std::string register_name(std::uint32_t number) {
#if defined(__aarch64__)
    if (number == 31) return "cycle counter";
#endif
    return ((number & fixed_counter_flag) != 0 ? "fixed counter " : "counter ") +
           std::to_string(number & ~fixed_counter_flag);
}

}  // namespace tallis::pmc
