#include "sources/perf/pmu_probe.hpp"

#include <atomic>
#include <cerrno>
#include <string>

#include "sources/perf/kernel.hpp"
#include "sources/perf/named_events.hpp"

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

std::optional<core::Refusal> probe() {
    perf_event_attr attributes =
        attributes_of({.code{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}});
    attributes.disabled = false;
    attributes.pinned = true;  // so that it counts all the time, or cannot be read
    const core::Descriptor counter = open_event(attributes);
    if (!counter) {
        if (errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP)
            return core::Refusal{Status::unavailable, "this machine has no PMU", find_a_pmu};
        return explain_failure(errno, attributes, paranoia());
    }
    std::uint64_t before = 0;
    std::uint64_t after = 0;
    const bool began = read_words(counter, {&before, 1});
    run_known_loop();
    if (!read_words(counter, {&after, 1}) || !began)
        return explain_failure(EBUSY, attributes, std::nullopt);
    return judge_probe(rounds * instructions_a_round, after - before);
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
