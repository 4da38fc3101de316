// Times PAPI's calls on whichever libpapi.so.7.0 is loaded. Each line is `name<TAB>nanoseconds`.
// Usage: calls init|software|exact
#include <dlfcn.h>
#include <papi.h>
#include <perfmon/pfmlib.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>

// PAPI turns off its CPU component, software events and all, unless libpfm4 finds a core PMU. This
// presents the kernel's generic one as that, so that PAPI can be timed on a machine without a PMU.
extern "C" pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t* output) {
    static const auto real =
        reinterpret_cast<decltype(&pfm_get_pmu_info)>(dlsym(RTLD_NEXT, "pfm_get_pmu_info"));
    const pfm_err_t result = real(pmu, output);
    if (result == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT) {
        output->type = PFM_PMU_TYPE_CORE;
        output->num_cntrs = 4;
    }
    return result;
}

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array software_events{"perf::PAGE-FAULTS", "perf::MINOR-FAULTS",
                                     "perf::MAJOR-FAULTS", "perf::TASK-CLOCK"};
constexpr std::array exact_events{"PAPI_TOT_INS", "PAPI_BR_INS", "PAPI_LD_INS", "PAPI_SR_INS"};

void check(int result) {
    if (result >= PAPI_OK) return;
    PAPI_perror("the benchmark");
    std::exit(1);
}

double nanoseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::nano>{Clock::now() - start}.count();
}

void report(const std::string& name, double nanoseconds) {
    std::printf("%s\t%.1f\n", name.c_str(), nanoseconds);
}

// The best of many short batches.
template <typename Call>
void time_call(const std::string& name, Call call) {
    constexpr int batch = 1000;
    double best = 1e18;
    for (int round = 0; round < 40; ++round) {
        const Clock::time_point start = Clock::now();
        int results = 0;
        for (int repeat = 0; repeat < batch; ++repeat) results |= call();
        best = std::min(best, nanoseconds_since(start) / batch);
        check(results);
    }
    report(name, best);
}

int set_of(std::span<const char* const> events) {
    int set = PAPI_NULL;
    check(PAPI_create_eventset(&set));
    for (const char* event : events) check(PAPI_add_named_event(set, event));
    return set;
}

void time_set(const std::string& title, int set) {
    std::array<long long, 4> values{};
    time_call("start and stop, " + title, [&] {
        const int started = PAPI_start(set);
        return started | PAPI_stop(set, values.data());
    });
    check(PAPI_start(set));
    time_call("read, " + title, [&] { return PAPI_read(set, values.data()); });
    time_call("accum, " + title, [&] { return PAPI_accum(set, values.data()); });
    time_call("reset, " + title, [&] { return PAPI_reset(set); });
    check(PAPI_stop(set, values.data()));
}

// Counts a run through 200,000 blocks of x86-64 code, each `test eax, eax; jz next`.
void translate_much_code(int set) {
    constexpr std::array<unsigned char, 4> block{0x85, 0xc0, 0x74, 0x00};
    constexpr std::size_t size = 200'000 * block.size();
    auto* code = static_cast<unsigned char*>(
        mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (std::size_t at = 0; at < size; at += block.size())
        std::memcpy(code + at, block.data(), block.size());
    code[size] = 0xc3;
    mprotect(code, size + 1, PROT_READ | PROT_EXEC);
    check(PAPI_start(set));
    for (int round = 0; round < 100; ++round) reinterpret_cast<void (*)()>(code)();
    check(PAPI_stop(set, nullptr));
}

}  // namespace

int main(int count, char** words) {
    const std::string part = count > 1 ? words[1] : "";
    const Clock::time_point start = Clock::now();
    check(PAPI_library_init(PAPI_VERSION_NUMBER(7, 0, 0, 0)));
    const double initialized = nanoseconds_since(start);
    if (part == "init") {
        check(PAPI_start(set_of(software_events)));
        report("library_init, four software events added and started", nanoseconds_since(start));
        report("library_init", initialized);
    } else if (part == "software") {
        time_set("four software events", set_of(software_events));
        time_call("get_real_nsec", [] { return PAPI_get_real_nsec() > 0 ? PAPI_OK : PAPI_EBUG; });
    } else {
        const int one = set_of(std::span{exact_events}.first(1));
        time_set("one exact event", one);
        const int four = set_of(exact_events);
        time_set("four exact events", four);
        translate_much_code(four);
        time_set("four exact events, after 200,000 blocks", four);
    }
}
