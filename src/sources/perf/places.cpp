#include "sources/perf/places.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <set>
#include <string>

#include "core/text.hpp"
#include "sources/perf/pmus.hpp"

namespace tallis::sources::perf {
namespace {

[[noreturn]] void raise_absent(const std::string& what, pid_t id) {
    core::Refusal{Status::invalid, "there is no " + what + ' ' + std::to_string(id),
                  "give the id of one that is running"}
        .raise();
}

void add_threads_of(const std::string& process, std::set<pid_t>& threads) {
    const std::vector<std::string> names = core::list_folder("/proc/" + process + "/task");
    if (names.empty()) {
        core::Refusal{Status::system, "cannot list the threads of /proc/" + process,
                      "check that the process runs and that /proc shows it, or count one thread"}
            .raise();
    }
    for (const std::string& name : names) threads.insert(std::stoi(name));
}

std::optional<core::Descendants> descendants_in(const core::Target& target) {
    if (target.joins_command())
        return core::Descendants{std::array{getpid()}, target.command->running->others};
    if (target.attachment.with_children) return core::Descendants{target.attachment.processes};
    return std::nullopt;
}

core::Descriptor open_cgroup(const std::string& name) {
    // The last is for a full path. `/a/b`, as /proc/self/cgroup spells it, is tried as a name
    // first.
    constexpr std::array roots{"/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/",
                               "/sys/fs/cgroup/", ""};
    for (const std::string root : roots) {
        if (root.empty() && !name.starts_with('/')) continue;
        core::Descriptor folder{static_cast<int>(syscall(
            SYS_openat, AT_FDCWD, (root + name).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC))};
        if (folder) return folder;
    }
    core::Refusal{Status::invalid, "there is no cgroup " + core::quote(name),
                  "give its folder, or its name under /sys/fs/cgroup"}
        .raise();
}

}  // namespace

std::vector<int> online_cpus() {
    const auto cpus = core::parse_ranges(
        core::read_file("/sys/devices/system/cpu/online").value_or(""), most_cpus);
    if (cpus && !cpus->empty()) return *cpus;
    core::Refusal{Status::system, "cannot tell which CPUs are online", "mount /sys"}.raise();
}

void require_present(const core::Attachment& attachment) {
    const auto exists = [](pid_t id) { return id > 0 && (kill(id, 0) == 0 || errno != ESRCH); };
    for (const pid_t thread : attachment.threads)
        if (!exists(thread)) raise_absent("thread", thread);
    for (const pid_t process : attachment.processes)
        if (!exists(process)) raise_absent("process", process);
    if (!attachment.cgroup.empty()) open_cgroup(attachment.cgroup);
    if (attachment.cpus.empty()) return;
    const std::vector<int> online = online_cpus();
    for (const int cpu : attachment.cpus) {
        if (std::binary_search(online.begin(), online.end(), cpu)) continue;
        core::Refusal{Status::invalid, "CPU " + std::to_string(cpu) + " is not online",
                      "give one of those in /sys/devices/system/cpu/online"}
            .raise();
    }
}

bool inherits(const core::Target& target) {
    const core::Attachment& attachment = target.attachment;
    return attachment.cpus.empty() &&
           (target.command || target.scope != Scope::thread || !attachment.processes.empty());
}

std::vector<Place> machine_places(const std::vector<int>& cpus, const core::Target& target) {
    std::vector<Place> places;
    for (const int cpu : cpus)
        if (covers(target.attachment.cpus, cpu)) places.push_back({-1, cpu});
    return places;
}

Places::Places(const core::Target& target, const Places* earlier)
    : descendants_{earlier != nullptr ? earlier->descendants_ : descendants_in(target)} {
    const core::Attachment& attachment = target.attachment;
    if (!attachment.cgroup.empty()) cgroup_ = open_cgroup(attachment.cgroup);
    for (const int cpu : attachment.cpus) places_.push_back({-1, cpu, cgroup_.number()});

    std::set<pid_t> threads{attachment.threads.begin(), attachment.threads.end()};
    for (const pid_t process : attachment.processes)
        add_threads_of(std::to_string(process), threads);
    for (const pid_t process : descendants_ ? descendants_->find() : std::vector<pid_t>{}) {
        for (const std::string& name :
             core::list_folder("/proc/" + std::to_string(process) + "/task"))
            threads.insert(std::stoi(name));
    }
    if (target.joins_command()) {
        if (threads.empty())
            core::Refusal{Status::system, "/proc shows no process of the job",
                          "check that it still runs, and that /proc is mounted"}
                .raise();
    } else if (attachment.empty()) {
        if (target.scope == Scope::process && !target.command)
            add_threads_of("self", threads);
        else
            threads.insert(0);
    }
    for (const pid_t thread : threads) places_.push_back({thread});
}

bool Places::includes(const Places& other) const {
    return std::includes(places_.begin(), places_.end(), other.places_.begin(), other.places_.end(),
                         [](Place left, Place right) { return left.thread < right.thread; });
}

}  // namespace tallis::sources::perf
