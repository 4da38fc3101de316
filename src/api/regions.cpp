// The C functions that mark regions, and the life of a process's and each thread's records.
#include <pthread.h>

#include <atomic>
#include <mutex>

#include "api/handle.hpp"
#include "api/thread_regions.hpp"

// They run when a thread or the program ends or forks, so as gates: they may stop exact counting.
extern "C" TALLIS_GATE void tallis_private_detach_regions(void* regions);
extern "C" TALLIS_GATE void tallis_private_leave_parent_regions();
extern "C" [[gnu::destructor(101)]] TALLIS_GATE void tallis_private_finish_regions();

namespace tallis::api {
namespace {

// Beyond this many threads, a new one takes over the totals of one that has ended.
constexpr std::size_t most_threads_apart = 4096;

enum class Phase : std::uint8_t { off, undecided, on };
constinit std::atomic<Phase> phase = Phase::undecided;

// Never destroyed, since a thread may outlive the exit handlers. A forked child makes its own.
struct Process {
    std::mutex lock;
    std::optional<RegionLog> log;
    std::vector<std::unique_ptr<ThreadRegions>> threads;
    std::vector<ThreadRegions*> ended;
    Process* parent = nullptr;
};

struct Shared {
    std::optional<RegionSettings> settings = RegionSettings::from_environment();
    Process* process = new Process;
    pthread_key_t exit_hook{};
};

Shared& shared() {
    static Shared& instance = *[] {
        auto* made = new Shared;
        if (made->settings) {
            require_argument(
                pthread_key_create(&made->exit_hook, tallis_private_detach_regions) == 0,
                "the program has used up all its thread-specific keys");
            pthread_atfork(nullptr, nullptr, tallis_private_leave_parent_regions);
        }
        phase = made->settings ? Phase::on : Phase::off;
        return made;
    }();
    return instance;
}

struct OwnThread {
    ThreadRegions* regions = nullptr;
    bool is_busy = false;  // a marker in a signal handler or an allocator must not come in again
    bool has_failed = false;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local OwnThread own;

[[gnu::noinline]] void enrol() {
    if (!shared().settings) return;
    own.has_failed = true;
    Process& process = *shared().process;
    std::unique_lock guard{process.lock};
    if (!process.log) process.log.emplace(*shared().settings, process.parent != nullptr);
    ThreadRegions* regions = nullptr;
    if (process.threads.size() >= most_threads_apart && !process.ended.empty()) {
        regions = process.ended.back();
        process.ended.pop_back();
    } else {
        regions = process.threads.emplace_back(std::make_unique<ThreadRegions>(*process.log)).get();
    }
    guard.unlock();
    try {
        regions->attach();
    } catch (const Error& error) {
        regions->abandon();
        throw Error{error.status(),
                    std::string{"a thread's regions are left out: "} + error.what()};
    }
    pthread_setspecific(shared().exit_hook, regions);
    own.regions = regions;
    own.has_failed = false;
}

[[gnu::noinline]] void report_failure(const std::exception& error) noexcept {
    try {
        const auto* known = dynamic_cast<const Error*>(&error);
        const bool is_stray_end = known != nullptr && known->status() == Status::not_running;
        if (std::optional<RegionLog>& log = shared().process->log)
            return log->note(error.what(), !is_stray_end);
    } catch (const std::exception&) {
        // What cannot be written down is said.
    }
    if (phase.exchange(Phase::off) != Phase::off) warn(error.what());
}

// Neither an exception nor a change of errno gets out.
template <typename Work>
void shielded(Work work) noexcept {
    if (std::exchange(own.is_busy, true)) return;
    const KeepErrno keep;
    try {
        work();
    } catch (const std::exception& error) {
        report_failure(error);
    }
    own.is_busy = false;
}

template <typename Work>
void with_own_regions(Work work) noexcept {
    shielded([&] {
        if (own.regions == nullptr && !own.has_failed) enrol();
        if (own.regions != nullptr) work(*own.regions);
    });
}

bool is_off() {
    return phase.load(std::memory_order_relaxed) == Phase::off;
}

// These two are out of line, so that a marker with nothing to do pays nothing for their frames.
[[gnu::noinline, gnu::flatten]] const char* begin_region(const char* name) {
    const char* kept = nullptr;
    if (name != nullptr)
        with_own_regions([&](ThreadRegions& regions) { kept = regions.begin(name); });
    return kept;
}

[[gnu::noinline]] void note_stray_end(const char* name, tallis_status& status) {
    // A forked child may end what its parent began.
    if (!shared().settings || own.has_failed || shared().process->parent != nullptr) return;
    status = TALLIS_NOT_RUNNING;
    if (own.regions == nullptr) enrol();
    core::Refusal{Status::not_running,
                  "the region " + core::quote(name) + " was ended where it was not open",
                  "begin and end it in one thread"}
        .raise();
}

[[gnu::noinline, gnu::flatten]] tallis_status end_region(const char* name) {
    tallis_status status = TALLIS_OK;
    if (name == nullptr) return status;
    shielded([&] {
        if (own.regions == nullptr || !own.regions->end(name)) note_stray_end(name, status);
    });
    return status;
}

void detach_own_regions() {
    ThreadRegions* regions = std::exchange(own.regions, nullptr);
    if (regions == nullptr) return;
    pthread_setspecific(shared().exit_hook, nullptr);
    regions->detach();
    const std::lock_guard guard{shared().process->lock};
    shared().process->ended.push_back(regions);
}

}  // namespace
}  // namespace tallis::api

using namespace tallis::api;

void tallis_private_detach_regions(void* /*regions*/) {
    TALLIS_LIBRARY_CALL;
    shielded(detach_own_regions);
}

void tallis_private_leave_parent_regions() {
    TALLIS_LIBRARY_CALL;
    shielded([] {
        if (own.regions != nullptr) std::exchange(own.regions, nullptr)->abandon();
        shared().process = new Process{.parent = shared().process};
    });
}

void tallis_private_finish_regions() {
    if (phase != Phase::on) return;
    TALLIS_LIBRARY_CALL;
    shielded(detach_own_regions);
    shielded([] {
        Process& process = *shared().process;
        const std::lock_guard guard{process.lock};
        phase = Phase::off;
        if (process.log) process.log->finish();
    });
}

TALLIS_GATE const char* tallis_region_begin(const char* name) {
    if (is_off()) return nullptr;
    TALLIS_LIBRARY_CALL;
    return begin_region(name);
}

TALLIS_GATE tallis_status tallis_region_end(const char* name) {
    if (is_off()) return TALLIS_OK;
    TALLIS_LIBRARY_CALL;
    return end_region(name);
}

TALLIS_GATE int tallis_regions_are_measured(void) {
    shielded(shared);
    return phase == Phase::on;
}

TALLIS_GATE tallis_region_totals tallis_region_read(const char* name, int64_t* values,
                                                    size_t count) {
    tallis_region_totals totals{.duration_ns = -1};
    if (is_off() || name == nullptr) return totals;
    TALLIS_LIBRARY_CALL;
    with_own_regions([&](const ThreadRegions& regions) {
        totals = regions.read(name, {values, values != nullptr ? count : 0});
    });
    return totals;
}

TALLIS_GATE tallis_status tallis_region_reset(const char* name) {
    if (is_off() || name == nullptr) return TALLIS_OK;
    TALLIS_LIBRARY_CALL;
    bool is_reset = true;
    with_own_regions([&](ThreadRegions& regions) { is_reset = regions.reset(name); });
    return is_reset ? TALLIS_OK : TALLIS_RUNNING;
}
