#include "sources/usage/usage_source.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <new>
#include <optional>

#include "core/free_running_session.hpp"
#include "core/method.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "core/topology.hpp"
#include "sources/usage/attached_switches.hpp"

namespace tallis::sources {
namespace {

enum Quantity : std::uint32_t {
    duration,
    user_time,
    system_time,
    cpu_time,
    faults,
    minor_faults,
    major_faults,
    context_switches,
    reference_cycles,
    quantity_count,
};

using Usage = std::array<std::uint64_t, quantity_count>;

constexpr core::Reason other_thread{"the kernel shows it only to the thread that it counts",
                                    "read and stop the set in the thread that started it"};
constexpr core::Reason live_children{
    "the kernel adds a child process's share only once that has been waited for",
    "start and read the set while the process has no children"};

std::uint64_t nanoseconds(timeval time) {
    return static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_usec * 1000);
}

std::uint64_t now_on(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

void add_usage(int who, Usage& usage) {
    // Reading a CPU clock first also brings the times that getrusage reports up to date.
    if (who != RUSAGE_CHILDREN)
        usage[cpu_time] +=
            now_on(who == RUSAGE_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID);
    rusage kernel{};
    getrusage(who, &kernel);
    usage[user_time] += nanoseconds(kernel.ru_utime);
    usage[system_time] += nanoseconds(kernel.ru_stime);
    if (who == RUSAGE_CHILDREN)
        usage[cpu_time] += nanoseconds(kernel.ru_utime) + nanoseconds(kernel.ru_stime);
    usage[minor_faults] += static_cast<std::uint64_t>(kernel.ru_minflt);
    usage[major_faults] += static_cast<std::uint64_t>(kernel.ru_majflt);
    usage[faults] = usage[minor_faults] + usage[major_faults];
    usage[context_switches] += static_cast<std::uint64_t>(kernel.ru_nvcsw + kernel.ru_nivcsw);
}

// On x86, the kernel's BogoMIPS are twice the rate of the time-stamp counter, whatever the core's
// is.
std::uint64_t reference_megahertz() {
    static const std::uint64_t found = [] {
        const std::string bogomips = core::read_fields("/proc/cpuinfo")["bogomips"];
        return core::parse_number(bogomips.substr(0, bogomips.find('.'))).value_or(0) / 2;
    }();
    return found;
}

// The kernel charges a command with what its process did before exec, which was Tallis's work. The
// forked child notes that share in shared memory, to be taken off.
class CommandUsage {
public:
    CommandUsage() {
        void* page =
            mmap(nullptr, sizeof(Usage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED) throw std::bad_alloc{};
        before_exec_ = new (page) Usage{};
        add_usage(RUSAGE_CHILDREN, earlier_children_);
    }
    CommandUsage(const CommandUsage&) = delete;
    CommandUsage& operator=(const CommandUsage&) = delete;
    ~CommandUsage() { munmap(before_exec_, sizeof(Usage)); }

    void note_own_share() {
        *before_exec_ = {};
        add_usage(RUSAGE_SELF, *before_exec_);
    }

    void add_to(Usage& usage) const {
        add_usage(RUSAGE_CHILDREN, usage);
        for (std::size_t quantity = 0; quantity < quantity_count; ++quantity)
            usage[quantity] -=
                std::min((*before_exec_)[quantity], usage[quantity] - earlier_children_[quantity]);
    }

private:
    Usage* before_exec_ = nullptr;
    Usage earlier_children_{};
};

class UsageSession final : public core::FreeRunningSession {
public:
    UsageSession(std::span<const core::NativeEvent> events, core::Target target)
        : FreeRunningSession{events.size()}, target_{std::move(target)} {
        for (const core::NativeEvent& event : events) {
            quantities_.push_back(event.code.kind);
            if (event.code.kind == reference_cycles) megahertz_ = reference_megahertz();
            needs_usage_ = needs_usage_ || event.code.kind != duration;
        }
    }

    void about_to_execute() noexcept override {
        if (command_) command_->note_own_share();
    }

private:
    void begin_period() override {
        starter_ = core::this_thread();
        if (target_.command) command_.emplace();
        if (needs_usage_ && !target_.attachment.empty()) attached_.emplace(target_);
    }

    void end_period() noexcept override { attached_.reset(); }

    void sample(std::span<core::Sample> now) noexcept override {
        Usage usage{};
        usage[duration] = now_on(CLOCK_MONOTONIC);
        const core::Reason* missed = needs_usage_ ? gather(usage) : nullptr;
        usage[reference_cycles] =
            usage[cpu_time] / 1000 * megahertz_ + usage[cpu_time] % 1000 * megahertz_ / 1000;
        for (std::size_t event = 0; event < now.size(); ++event) {
            const std::uint32_t quantity = quantities_[event];
            now[event] = {usage[quantity], 0, 0, quantity == duration ? nullptr : missed};
        }
    }

    const core::Reason* gather(Usage& usage) const {
        if (attached_) return attached_->add_to(usage[context_switches]);
        if (command_) {
            command_->add_to(usage);
            return nullptr;
        }
        if (target_.scope == Scope::thread) {
            add_usage(RUSAGE_THREAD, usage);
            return starter_ == core::this_thread() ? nullptr : &other_thread;
        }
        const bool pending = core::has_children();
        add_usage(RUSAGE_SELF, usage);
        add_usage(RUSAGE_CHILDREN, usage);
        return pending ? &live_children : nullptr;
    }

    core::Target target_;
    std::optional<CommandUsage> command_;
    std::optional<AttachedSwitches> attached_;
    std::vector<std::uint32_t> quantities_;
    bool needs_usage_ = false;
    std::uint64_t megahertz_ = 0;
    core::ThreadSerial starter_ = core::ThreadSerial::none;
};

}  // namespace

UsageSource::UsageSource()
    : Source{"usage",
             {
                 {"duration_time", "", "Time on the wall clock", "ns", {duration}},
                 {"user_time", "", "CPU time in user mode", "ns", {user_time}},
                 {"system_time", "", "CPU time in kernel mode", "ns", {system_time}},
                 {"task-clock", "", "CPU time in user and kernel mode", "ns", {cpu_time}},
                 {"page-faults", "faults", "Page faults, in user and kernel mode", "", {faults}},
                 {"minor-faults", "", "Page faults without I/O, in both modes", "", {minor_faults}},
                 {"major-faults", "", "Page faults with I/O, in both modes", "", {major_faults}},
                 {"context-switches", "cs", "Waits and preemptions", "", {context_switches}},
                 {.name = "ref-cycles",
                  .description = "CPU time, at the processor's nominal frequency",
                  .code{reference_cycles},
                  .method = Method::exact,
                  .origin = Origin::modelled,
                  .is_timed = true},
             }} {}

std::optional<core::Refusal> UsageSource::check(const core::NativeEvent& event,
                                                const core::Target& target) const {
    if (event.modes != core::Modes::unspecified) return core::has_no_modes();
    if (event.code.kind == duration) return std::nullopt;
    if (event.code.kind == reference_cycles && !target.models()) return core::needs_models();
    if (event.code.kind == reference_cycles && reference_megahertz() == 0)
        return core::Refusal{Status::unavailable, "the kernel gives no frequency",
                             "count task-clock"};
    const bool is_fault = event.code.kind >= faults && event.code.kind <= major_faults;
    if (is_fault && target.domain == core::Modes::kernel)
        return core::has_no_modes("count both modes");
    if (!target.attachment.empty()) {
        if (event.code.kind == context_switches && target.attachment.cpus.empty())
            return AttachedSwitches::check(target);
        return core::Refusal{Status::unavailable,
                             "the kernel totals it only for the caller and its children",
                             "count from inside the program, or start it under `tallis stat`"};
    }
    if (target.command && target.command->read_while_running) {
        return core::Refusal{Status::unavailable,
                             "the kernel totals it only once the command has ended",
                             "count it over the whole run"};
    }
    if (!target.command && target.scope == Scope::descendants) {
        return core::Refusal{Status::unavailable,
                             "the kernel does not total it over one thread's descendants",
                             "use the thread or the process scope"};
    }
    return std::nullopt;
}

std::unique_ptr<core::Session> UsageSource::open(std::span<const core::NativeEvent> events,
                                                 const core::Target& target) const {
    return std::make_unique<UsageSession>(events, target);
}

}  // namespace tallis::sources
