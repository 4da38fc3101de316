// What each way of reading, writing and stopping a counter costs.
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "pmc/exact_counter.hpp"
#include "pmc/live_counter.hpp"
#include "pmc/model_registers.hpp"
#include "pmc/pmc.hpp"
#include "sources/perf/plan.hpp"
#include "sources/perf/pmu_probe.hpp"
#include "sources/perf/user_read.hpp"

namespace tallis::pmc {
namespace {

namespace perf = sources::perf;

constexpr int calls_a_sample = 500;
using Samples = std::array<double, 7>;

// In ticks of the time-stamp counter.
template <typename Operation>
Samples time(Operation operation) {
    const auto batch = [&] {
        const std::uint64_t began = read_time_stamp();
        for (int call = 0; call < calls_a_sample; ++call) {
            operation();
            asm volatile("" : : : "memory");
        }
        return static_cast<double>(read_time_stamp() - began) / calls_a_sample;
    };
    // The first round warms the caches, and has the loop translated if it is to be.
    std::array<double, std::tuple_size_v<Samples> + 1> rounds{};
    std::generate(rounds.begin(), rounds.end(), batch);
    Samples samples{};
    std::copy(rounds.begin() + 1, rounds.end(), samples.begin());
    return samples;
}

double median(Samples samples) {
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

class CostTable {
public:
    CostTable(Report& report, double cycles_a_tick) : report_{report}, scale_{cycles_a_tick} {}

    void set_overhead(const char* name, const Samples& samples) {
        overhead_ = 0;
        add(name, samples, "; taken off what follows");
        overhead_ = median(samples);
    }
    void add(const char* name, const Samples& samples, std::string_view remark = "") {
        std::string note = "samples:";
        for (const double sample : samples) note += ' ' + figure(sample);
        const double cycles = std::max(0.0, (median(samples) - overhead_) * scale_);
        report_.number(name, static_cast<std::uint64_t>(std::llround(cycles)), note.append(remark));
        report_.items.back().text = figure(median(samples));
    }

private:
    [[nodiscard]] std::string figure(double ticks) const {
        std::array<char, 32> text{};
        std::snprintf(text.data(), text.size(), "%.1f", (ticks - overhead_) * scale_);
        return text.data();
    }

    Report& report_;
    double scale_;
    double overhead_ = 0;
};

// The most of several tries, since a preemption adds ticks and no cycles.
double measure_cycles_a_tick() {
    const LiveCounter cycles{cycle_counter()};
    double most = 0;
    for (int attempt = 0; attempt < 5; ++attempt) {
        const std::uint64_t before = cycles.count().value_or(0);
        const std::uint64_t began = read_time_stamp();
        for (int round = 0; round < 20; ++round) perf::run_known_loop();
        const auto ticks = static_cast<double>(read_time_stamp() - began);
        most =
            std::max(most, static_cast<double>(cycles.count().value_or(before) - before) / ticks);
    }
    if (most == 0) perf::explain_failure(EBUSY, {}, {}, {}).raise();
    return most;
}

#if defined(__x86_64__)
constexpr std::array names{"rdtsc", "rdpmc"};
#else
constexpr std::array names{"mrs cntvct_el0", "mrs pmevcntr_el0"};
#endif

void time_kernel_counter(Report& report, CostTable& table,
                         const std::optional<core::Refusal>& no_pmu) {
    constexpr std::array calls{"read()", "write", "stop and restart"};
    const perf::Part software{PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS}};
    std::optional<LiveCounter> counter;
    try {
        counter.emplace(no_pmu ? perf::attributes_of({}, software, core::Modes::user)
                               : instruction_counter());
    } catch (const Error& error) {
        for (const char* name : {names[1], calls[0], calls[1], calls[2]})
            report.unknown(name, error.what());
        return;
    }
    if (const auto state = counter->peek())
        table.add(names[1],
                  time([number = state->number] { perf::read_counter_register(number); }));
    else
        report.unknown(names[1], no_pmu ? no_pmu->text() : why_no_user_reads());

    const core::Descriptor& event = counter->descriptor();
    const std::string remark = no_pmu ? "; on a software event" : "";
    std::uint64_t count = 0;
    table.add(calls[0], time([&] { perf::read_words(event, {&count, 1}); }), remark);
    table.add(calls[1], time([&] { ioctl(event.number(), PERF_EVENT_IOC_RESET, 0); }), remark);
    table.add(calls[2], time([&] {
                  perf::set_enabled(event, false);
                  perf::set_enabled(event, true);
              }),
              remark);
}

void time_exact_read(Report& report, CostTable& table) {
    try {
        ExactCounter counter;
        counter.start();
        const Samples overhead = time([] {});
        const Samples reads = time([&] { counter.read(); });
        counter.stop();
        if (!counter.read()) throw Error{Status::incomplete, "exact counting failed."};
        table.set_overhead("overhead, translated", overhead);
        table.add("exact read", reads);
    } catch (const Error& error) {
        report.unknown("exact read", error.what());
    }
}

void measure(Report& report, int cpu) {
    if (!may_read_time_stamp()) {
        core::Refusal{Status::forbidden, "this process may not read the time-stamp counter",
                      "allow it with prctl(PR_SET_TSC)"}
            .raise();
    }
    const std::optional<core::Refusal> no_pmu = perf::check_pmu();
    report.about(no_pmu ? "reference cycles a call" : "core cycles a call");
    CostTable table{report, no_pmu ? 1 : measure_cycles_a_tick()};
    table.set_overhead("overhead", time([] {}));
    table.add(names[0], time([] { read_time_stamp(); }));
    if (const ModelRegisters registers{cpu}; registers.read(time_stamp_msr))
        table.add("MSR read", time([&] { static_cast<void>(registers.read(time_stamp_msr)); }));
    else
        report.unknown("MSR read", registers.obstacle());
    time_kernel_counter(report, table, no_pmu);
    time_exact_read(report, table);
}

}  // namespace

Report cost(int cpu) {
    return on_one_cpu(cpu, measure);
}

}  // namespace tallis::pmc
