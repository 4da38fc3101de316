#include "sources/perf/kernel.hpp"

#include <sys/ioctl.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

namespace tallis::sources::perf {
namespace {

core::Refusal explain_denial(const perf_event_attr& attributes, std::optional<int> paranoia) {
    const int highest = attributes.exclude_kernel ? 2 : 1;
    if (paranoia && *paranoia > highest) {
        return {Status::forbidden,
                std::string{attributes.exclude_kernel ? "perf_event_open is closed to this user"
                                                      : "this user may not count kernel mode"} +
                    " (kernel.perf_event_paranoid is " + std::to_string(*paranoia) + ")",
                "run `sysctl kernel.perf_event_paranoid=" + std::to_string(highest) +
                    "` as root, or grant CAP_PERFMON"};
    }
    return {Status::forbidden, "a seccomp filter or a security module blocks perf_event_open",
            "allow it; for a container, add the capability PERFMON"};
}

}  // namespace

core::Descriptor open_event(const perf_event_attr& attributes, pid_t thread, int leader) {
    perf_event_attr writable = attributes;
    return core::Descriptor{static_cast<int>(
        syscall(SYS_perf_event_open, &writable, thread, -1, leader, PERF_FLAG_FD_CLOEXEC))};
}

bool read_words(const core::Descriptor& event, std::span<std::uint64_t> words) noexcept {
    // Not read(), which is a cancellation point and would show in a program's I/O hooks.
    return syscall(SYS_read, event.number(), words.data(), words.size_bytes()) ==
           static_cast<long>(words.size_bytes());
}

bool set_enabled(const core::Descriptor& event, bool enabled) noexcept {
    return ioctl(event.number(), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) == 0;
}

std::optional<int> paranoia() {
    const int error = errno;
    const std::unique_ptr<FILE, int (*)(FILE*)> file{
        std::fopen("/proc/sys/kernel/perf_event_paranoid", "rce"), std::fclose};
    int level = 0;
    const bool known = file && std::fscanf(file.get(), "%d", &level) == 1;
    errno = error;
    return known ? std::optional{level} : std::nullopt;
}

core::Refusal explain_failure(int error, const perf_event_attr& attributes,
                              std::optional<int> paranoia) {
    switch (error) {
        case EACCES:
        case EPERM: return explain_denial(attributes, paranoia);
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
