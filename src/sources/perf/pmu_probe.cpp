#include "sources/perf/pmu_probe.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <string>

#include "sources/perf/encoder.hpp"
#include "sources/perf/kernel.hpp"
#include "sources/perf/plan.hpp"

namespace tallis::sources::perf {
namespace {

constexpr std::uint64_t rounds = 50'000;
constexpr std::uint64_t instructions_a_round = 2;
constexpr const char* find_a_pmu =
    "run on bare metal or turn on the VM's virtual PMU; `tallis list` shows what counts without "
    "one";

void run_known_loop() {
    std::uint64_t left = rounds;
#if defined(__x86_64__)
    asm volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#elif defined(__aarch64__)
    asm volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
#else
#error "Tallis supports x86-64 and aarch64"
#endif
}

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
    return judge_probe(rounds * instructions_a_round, after - before);
}

std::size_t largest_group(const Part& part) {
    perf_event_attr attributes = attributes_of({}, part, core::Modes::user);
    attributes.disabled = false;  // Arm's driver leaves a disabled leader out of its check
    std::vector<core::Descriptor> members;
    while (members.size() < core::most_counters) {
        core::Descriptor next =
            open_event(attributes, {}, members.empty() ? -1 : members[0].number());
        if (!next) break;
        members.push_back(std::move(next));
    }
    return members.size();
}

}  // namespace

std::optional<core::Refusal> check_pmu() {
    // Only success is kept: permissions and rivals may change, and a refusal is cheap.
    static std::atomic<bool> trusted{false};
    if (trusted) return std::nullopt;
    std::optional<core::Refusal> refusal = probe();
    if (!refusal) trusted = true;
    return refusal;
}

std::size_t count_counters() {
    if (check_pmu()) return 0;
        // Cycles would use a counter of their own on every processor, and instructions do on
        // Intel's.
#if defined(__x86_64__)
    const Encoding general = encoder().encode({PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES});
#else
    const Encoding general = instructions();
#endif
    std::size_t fewest = core::most_counters;
    for (const Part& part : general.parts) fewest = std::min(fewest, largest_group(part));
    return fewest;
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
