#include "sources/perf/kernel.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include <cerrno>
#include <charconv>
#include <string>
#include <system_error>

#include "core/own_io.hpp"
#include "core/text.hpp"

namespace tallis::sources::perf {
namespace {

core::Refusal explain_denial(const perf_event_attr& attributes, Place place,
                             std::optional<int> paranoia) {
    const auto [highest, what] =
        place.thread == -1          ? std::pair{0, "this user may not count a whole CPU"}
        : attributes.exclude_kernel ? std::pair{2, "perf_event_open is closed to this user"}
                                    : std::pair{1, "this user may not count kernel mode"};
    if (paranoia && *paranoia > highest) {
        return {Status::forbidden,
                std::string{what} + " (kernel.perf_event_paranoid is " + std::to_string(*paranoia) +
                    ")",
                "run `sysctl kernel.perf_event_paranoid=" + std::to_string(highest) +
                    "` as root, or grant CAP_PERFMON"};
    }
    if (place.thread > 0) {
        return {Status::forbidden, "this user may not watch thread " + std::to_string(place.thread),
                "run as its owner, or grant CAP_PERFMON"};
    }
    return {Status::forbidden, "a seccomp filter or a security module blocks perf_event_open",
            "allow it; for a container, add the capability PERFMON"};
}

}  // namespace

core::Descriptor open_event(const perf_event_attr& attributes, Place place, int leader) {
    perf_event_attr writable = attributes;
    const bool in_cgroup = place.cgroup >= 0;
    return core::Descriptor{static_cast<int>(
        syscall(SYS_perf_event_open, &writable, in_cgroup ? place.cgroup : place.thread, place.cpu,
                leader, PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0)))};
}

bool read_words(const core::Descriptor& event, std::span<std::uint64_t> words) noexcept {
    const long got = core::read_own(event.number(), words);
    if (got == 0) errno = 0;
    return got == static_cast<long>(words.size_bytes());
}

bool set_enabled(const core::Descriptor& event, bool enabled) noexcept {
    return ioctl(event.number(), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) == 0;
}

Mapping::Mapping(const core::Descriptor& event, std::size_t ring_pages)
    : size_{(1 + ring_pages) * static_cast<std::size_t>(getpagesize())}, process_{getpid()} {
    void* address = mmap(nullptr, size_, ring_pages == 0 ? PROT_READ : PROT_READ | PROT_WRITE,
                         MAP_SHARED, event.number(), 0);
    if (address == MAP_FAILED) return;
    page_ = static_cast<perf_event_mmap_page*>(address);
    // Takes the page fault now, rather than in a counted region.
    static_cast<void>(*static_cast<const volatile char*>(address));
}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
    std::swap(page_, other.page_);
    std::swap(size_, other.size_);
    std::swap(process_, other.process_);
    return *this;
}

Mapping::~Mapping() {
    // A forked child does not inherit the mapping, and may have something else at its address.
    if (page_ != nullptr && process_ == getpid()) munmap(page_, size_);
}

std::optional<int> paranoia() {
    const int error = errno;
    const std::string text = core::read_file("/proc/sys/kernel/perf_event_paranoid").value_or("");
    errno = error;
    int level = 0;
    const bool known =
        std::from_chars(text.data(), text.data() + text.size(), level).ec == std::errc{};
    return known ? std::optional{level} : std::nullopt;
}

core::Refusal explain_failure(int error, const perf_event_attr& attributes, Place place,
                              std::optional<int> paranoia) {
    if (error == ENOSPC && attributes.type == PERF_TYPE_BREAKPOINT) {
        return {Status::conflict, "the processor's debug registers are all in use",
                "watch fewer addresses at once"};
    }
    // A cgroup that lacks the controller and an event that the PMU lacks give the same error.
    if (place.cgroup >= 0 &&
        (error == EBADF || (error == ENOENT && open_event(attributes, {-1, place.cpu})))) {
        return {Status::invalid, "that folder is no cgroup with the perf_event controller",
                "name a folder under /sys/fs/cgroup, with some controller turned on at the root"};
    }
    switch (error) {
        case EACCES:
        case EPERM: return explain_denial(attributes, place, paranoia);
        case ESRCH:
            return {Status::invalid, "thread " + std::to_string(place.thread) + " has ended",
                    "attach to one that is running"};
        case ENOSYS:
            return {Status::unavailable, "this kernel or sandbox has no perf_event_open",
                    "use a kernel built with CONFIG_PERF_EVENTS"};
        case ENOENT:
        case ENODEV:
        case EOPNOTSUPP:
        case EINVAL:
            return {Status::unavailable, "this processor and kernel do not offer it",
                    "choose one that `tallis list` shows"};
        case EBUSY:
        case ENOSPC:
            return {Status::conflict, "another program holds the PMU's counters",
                    "stop that program, or use the exact method"};
        case EMFILE:
        case ENFILE:
            return {Status::system,
                    "no descriptor is free, and each event of each thread needs one",
                    "raise the limit with `ulimit -n`"};
        default:
            return {Status::system,
                    "perf_event_open failed: " + std::generic_category().message(error),
                    "see perf_event_open(2) for that error"};
    }
}

}  // namespace tallis::sources::perf
