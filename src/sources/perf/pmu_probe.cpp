#include "sources/perf/pmu_probe.hpp"

#include <atomic>
#include <cerrno>
#include <string>

#include "sources/perf/encoder.hpp"
#include "sources/perf/kernel.hpp"
#include "sources/perf/plan.hpp"

namespace tallis::sources::perf {
namespace {

constexpr const char* find_a_pmu =
    "run on bare metal or turn on the VM's virtual PMU; `tallis list` shows what counts without "
    "one";

Encoding instructions() {
    return encoder().encode({PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS});
}

std::optional<core::Refusal> probe() {
    // Before sysfs is read, since this is as far as a machine without a PMU gets.
    perf_event_attr attributes =
        attributes_of({}, {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_INSTRUCTIONS}}, core::Modes::user);
    if (!open_event(attributes)) {
        if (errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP)
            return core::Refusal{Status::unavailable, "this machine has no PMU", find_a_pmu};
        return explain_failure(errno, attributes, {}, paranoia());
    }
    std::vector<core::Descriptor> counters;
    for (const Part& part : instructions().parts) {
        attributes = attributes_of({}, part, core::Modes::user);
        attributes.disabled = false;
        attributes.pinned = true;  // so that it counts all the time, or cannot be read
        if (!counters.emplace_back(open_event(attributes)))
            return explain_failure(errno, attributes, {}, paranoia());
    }
    bool readable = true;
    const auto total = [&] {
        std::uint64_t sum = 0;
        for (const core::Descriptor& counter : counters) {
            std::uint64_t count = 0;
            readable = read_words(counter, {&count, 1}) && readable;
            sum += count;
        }
        return sum;
    };
    const std::uint64_t before = total();
    run_known_loop();
    const std::uint64_t after = total();
    if (!readable) return explain_failure(EBUSY, attributes, {}, std::nullopt);
    return judge_probe(known_loop_instructions, after - before);
}

CounterCensus fill_a_group(std::size_t core_type) {
    std::vector<core::Descriptor> members;
    const auto join = [&](std::uint64_t id) {
        const Encoding encoding = encoder().encode({PERF_TYPE_HARDWARE, id});
        perf_event_attr attributes =
            attributes_of({}, encoding.parts[core_type], core::Modes::user);
        attributes.disabled = false;  // Arm's driver leaves a disabled leader out of its check
        core::Descriptor next =
            open_event(attributes, {}, members.empty() ? -1 : members[0].number());
        if (!next) return false;
        members.push_back(std::move(next));
        return true;
    };
    // An event that has no counter of its own.
#if defined(__x86_64__)
    constexpr std::uint64_t ordinary = PERF_COUNT_HW_BRANCH_MISSES;
#else
    constexpr std::uint64_t ordinary = PERF_COUNT_HW_INSTRUCTIONS;
#endif
    CounterCensus census;
    while (census.general < core::most_counters && join(ordinary)) ++census.general;
    for (const std::uint64_t id :
         {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_REF_CPU_CYCLES})
        if (join(id)) ++census.dedicated;
    return census;
}

}  // namespace

void run_known_loop() {
    std::uint64_t left = known_loop_instructions / 2;
#if defined(__x86_64__)
    asm volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#elif defined(__aarch64__)
    asm volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
#else
#error "Tallis supports x86-64 and aarch64"
#endif
}

std::optional<core::Refusal> check_pmu() {
    // Only success is kept: permissions and rivals may change, and a refusal is cheap.
    static std::atomic<bool> trusted{false};
    if (trusted) return std::nullopt;
    std::optional<core::Refusal> refusal = probe();
    if (!refusal) trusted = true;
    return refusal;
}

CounterCensus count_counters(int cpu) {
    if (check_pmu()) return {};
    const std::vector<Part> core_types = instructions().parts;
    std::optional<CounterCensus> fewest;
    for (std::size_t type = 0; type < core_types.size(); ++type) {
        if (!core_types[type].counts_on(cpu)) continue;
        const CounterCensus census = fill_a_group(type);
        if (!fewest || census.general < fewest->general) fewest = census;
    }
    return fewest.value_or(CounterCensus{});
}

std::optional<core::Refusal> judge_probe(std::uint64_t expected, std::uint64_t counted) {
    // The reads around the loop add a little, and so may an interrupt or a signal handler.
    if (counted >= expected - expected / 100 && counted <= expected + expected / 20)
        return std::nullopt;
    return core::Refusal{Status::unavailable,
                         "the PMU cannot be trusted: it counted " + std::to_string(counted) +
                             " instructions in a loop of " + std::to_string(expected),
                         find_a_pmu};
}

}  // namespace tallis::sources::perf
