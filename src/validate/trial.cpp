#include "validate/trial.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <memory>

#include "translator/library_call.hpp"
#include "validate/workspace.hpp"

namespace tallis::validate {
namespace {

// A call of the kernel, and the read that follows it.
struct Lap {
    std::uint64_t iterations;
    std::int64_t wall_before_ns;
    std::int64_t wall_after_ns;
    std::int64_t cpu_ns;
    std::array<std::int64_t, core::most_events> totals;
};

// What the child leaves for its parent.
struct Findings {
    std::array<Lap, 4> laps{};
    Status status = Status::incomplete;
    std::array<char, 1024> error{};

    void fail(Status failure, const char* why) {
        status = failure;
        std::snprintf(error.data(), error.size(), "%s", why);
    }
};

std::int64_t now_on(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

// Its members are gates, so that exact counting sees them as it sees calls into the library.
class Meter {
public:
    explicit Meter(core::EventSet& events) : events_{events} {}

    TALLIS_GATE void start() noexcept;
    TALLIS_GATE void read(Lap& lap) noexcept;
    TALLIS_GATE void stop() noexcept;

    const core::Reason* missed = nullptr;

private:
    core::EventSet& events_;
};

void Meter::start() noexcept {
    TALLIS_LIBRARY_CALL;
    try {
        events_.start();
    } catch (const std::exception&) {  // the set keeps the failure, and reads report it
    }
}

void Meter::read(Lap& lap) noexcept {
    TALLIS_LIBRARY_CALL;
    lap.wall_before_ns = now_on(CLOCK_MONOTONIC_RAW);
    const core::Reason* reason = events_.read({lap.totals.data(), events_.size()});
    lap.cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);
    lap.wall_after_ns = now_on(CLOCK_MONOTONIC_RAW);
    if (reason != nullptr) missed = reason;
}

void Meter::stop() noexcept {
    TALLIS_LIBRARY_CALL;
    events_.stop();
}

namespace {

void run_laps(const Kernel& kernel, core::EventSet& events, Findings& findings) {
    // The last two differ by the kernel's iterations, and by nothing else.
    findings.laps = {{{kernel.warm_up}, {1}, {1}, {kernel.iterations + 1}}};
    Workspace workspace{kernel};
    Meter meter{events};
    meter.start();
#pragma GCC unroll 1
    for (Lap& lap : findings.laps) {
        kernel.routine(lap.iterations, &workspace.cursor);
        meter.read(lap);
    }
    meter.stop();
    if (meter.missed != nullptr) throw Error{Status::incomplete, meter.missed->text()};
    findings.status = Status::ok;
}

Trial trial_from(const Findings& findings, std::size_t events) {
    const auto& [warm, before, brief, full] = findings.laps;
    Trial trial{.cpu_ns = full.cpu_ns - brief.cpu_ns,
                .wall_ns = full.wall_after_ns - brief.wall_before_ns};
    for (std::size_t event = 0; event < events; ++event) {
        const std::int64_t gross = full.totals[event] - brief.totals[event];
        trial.gross_counts.push_back(gross);
        trial.counts.push_back(gross - (brief.totals[event] - before.totals[event]));
    }
    return trial;
}

}  // namespace

Trial run_trial(const Kernel& kernel, std::span<const std::string> events,
                const core::Catalogue& catalogue, const core::SetOptions& options) {
    void* shared =
        mmap(nullptr, sizeof(Findings), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) throw std::bad_alloc{};
    const auto unmap = [](Findings* mapped) { munmap(mapped, sizeof *mapped); };
    const std::unique_ptr<Findings, decltype(unmap)> findings{new (shared) Findings};

    const pid_t child = fork();
    if (child < 0) throw Error{Status::system, "cannot start a process for the kernel"};
    if (child == 0) {
        try {
            core::EventSet set{catalogue, options};
            for (const std::string& event : events) set.add(event);
            set.prepare();
            run_laps(kernel, set, *findings);
        } catch (const Error& error) {
            findings->fail(error.status(), error.what());
        } catch (const std::exception& error) {
            findings->fail(Status::system, error.what());
        }
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status))
        throw Error{Status::system, std::string{"the kernel died: "} + strsignal(WTERMSIG(status))};
    if (findings->status != Status::ok) throw Error{findings->status, findings->error.data()};
    return trial_from(*findings, events.size());
}

}  // namespace tallis::validate
