#include "sources/perf/perf_session.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <string>

#include "sources/perf/kernel.hpp"
#include "sources/perf/named_events.hpp"

namespace tallis::sources::perf {
namespace {

constexpr core::Reason unreadable{
    "the kernel's counter could not be read",
    "do not close descriptors that the program did not open while a set exists"};

// A group reads as: the number of members, the time enabled, the time running, then each count.
constexpr std::uint64_t read_format =
    PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
constexpr std::size_t header_words = 3;

std::vector<pid_t> threads_of_process() {
    std::vector<pid_t> threads;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/task", error})
        threads.push_back(std::stoi(entry.path().filename()));
    if (error) {
        core::Refusal{Status::system, "cannot list this process's threads: " + error.message(),
                      "mount /proc, or use a narrower scope"}
            .raise();
    }
    std::sort(threads.begin(), threads.end());
    return threads;
}

}  // namespace

PerfSession::PerfSession(std::span<const core::NativeEvent> events, const core::Target& target)
    : FreeRunningSession{events.size()}, target_{target} {
    for (const core::NativeEvent& event : events) {
        perf_event_attr& attributes = attributes_.emplace_back(attributes_of(event));
        attributes.read_format = read_format;
        attributes.inherit = inherits();
        // A command's events are opened, disabled, on the thread that forks it. The child inherits
        // them and its exec enables only its own, so the two need no handshake.
        attributes.enable_on_exec = target.command.has_value();
    }
}

void PerfSession::prepare() {
    // Inherited events wait for start, or they would follow threads made before it.
    if (!inherits() && opener_ != core::this_thread()) open();
}

void PerfSession::begin_period() {
    if (inherits() || opener_ != core::this_thread()) open();
    generation_ = core::fork_generation();
    enable(true);
}

void PerfSession::end_period() noexcept {
    if (inherits()) groups_.clear();
    // A forked child shares these events with its parent, who may still be counting.
    if (generation_ != core::fork_generation()) return;
    // Software events run on, which saves two system calls a period. The PMU is scarce.
    for (const Group& group : groups_)
        if (group.hardware) set_enabled(group.members.front(), false);
}

void PerfSession::open() {
    opener_ = core::ThreadSerial::none;
    groups_.clear();
    if (!target_.command && target_.scope == Scope::process)
        open_process();
    else
        open_thread(0);
    enable(false);
    opener_ = core::this_thread();
}

void PerfSession::open_process() {
    // A thread born while we open may or may not have inherited, so only a quiet pass is right.
    constexpr int attempts = 100;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        const std::vector<pid_t> before = threads_of_process();
        for (const pid_t thread : before) open_thread(thread);
        const std::vector<pid_t> after = threads_of_process();
        if (std::includes(before.begin(), before.end(), after.begin(), after.end())) return;
        groups_.clear();
    }
    core::Refusal{Status::system, "threads keep starting faster than they can be attached to",
                  "start the set before them, or at a quieter moment"}
        .raise();
}

void PerfSession::open_thread(pid_t thread) {
    if (open_groups(thread, false)) open_groups(thread, true);
}

// False if the thread has ended.
bool PerfSession::open_groups(pid_t thread, bool hardware) {
    Group* group = nullptr;
    for (std::size_t event = 0; event < attributes_.size(); ++event) {
        const perf_event_attr& attributes = attributes_[event];
        if ((attributes.type != PERF_TYPE_SOFTWARE) != hardware) continue;
        core::Descriptor member;
        if (group != nullptr) {
            perf_event_attr follower = attributes;
            follower.disabled = follower.enable_on_exec = false;
            member = open_event(follower, thread, group->members.front().number());
        }
        // What does not fit leads another group, and the kernel gives the groups turns.
        if (!member) {
            member = open_event(attributes, thread);
            if (!member && errno == ESRCH) return false;
            if (!member) explain_failure(errno, attributes, paranoia()).raise();
            group = &groups_.emplace_back(Group{.hardware = hardware});
        }
        group->members.push_back(std::move(member));
        group->events.push_back(event);
    }
    return true;
}

void PerfSession::enable(bool hardware) {
    if (target_.command) return;
    for (const Group& group : groups_) {
        if (group.hardware == hardware && !set_enabled(group.members.front(), true))
            throw Error{Status::system, unreadable.text()};
    }
}

void PerfSession::sample(std::span<core::Sample> now) noexcept {
    std::fill(now.begin(), now.end(), core::Sample{});
    std::array<std::uint64_t, header_words + core::most_counters> words;
    for (const Group& group : groups_) {
        const std::size_t size = group.events.size();
        const bool read = read_words(group.members.front(), {words.data(), header_words + size}) &&
                          words[0] == size;
        for (std::size_t member = 0; member < size; ++member) {
            core::Sample& sample = now[group.events[member]];
            if (!read) {
                sample.missed = &unreadable;
                continue;
            }
            sample.count += words[header_words + member];
            sample.enabled_ns += group.hardware ? words[1] : words[2];
            sample.running_ns += words[2];
        }
    }
}

}  // namespace tallis::sources::perf
