#include "pmc/patterns.hpp"

#include <array>

#include "pmc/control_word.hpp"
#include "pmc/exact_counter.hpp"
#include "pmc/model_registers.hpp"
#include "pmc/pmc.hpp"
#include "sources/perf/pmu_probe.hpp"
#include "sources/perf/user_read.hpp"

namespace tallis::pmc {
namespace {

namespace perf = sources::perf;

constexpr std::array<std::uint64_t, 10> patterns{
    0,
    0xffff'ffff'ffff'ffff,
    0x1234'5678,
    0x8765'4321,
    0x1234'5678'8765'4321,
    0x8765'4321'1234'5678,
    0xffff'ffff'8765'4321,
    0xffff'ffff'1234'5678,
    // With these two, every bit but a counter's top one is seen both ways.
    0xaaaa'aaaa'aaaa'aaaa,
    0xd555'd555'd555'5555,
};

void judge(Report& report, std::uint64_t pattern, std::uint64_t expected, std::uint64_t found) {
    report.word(hexadecimal(pattern), found,
                found == expected ? "held" : "FAILED: expected " + hexadecimal(expected));
    report.failed = report.failed || found != expected;
}

void cannot_set(Report& report, std::uint64_t pattern, std::string reason) {
    report.unknown(hexadecimal(pattern), std::move(reason));
    report.items.back().text = "cannot be set";
}

// With no mode to count in, it keeps what the kernel wrote.
perf_event_attr standing_still(perf_event_attr attributes) {
    attributes.exclude_user = attributes.exclude_kernel = attributes.exclude_hv = true;
    return attributes;
}

void test_real_counter(Report& report, const char* subject, const perf_event_attr& attributes) {
    report.about(subject);
    const std::optional<RegisterState> state = LiveCounter{attributes}.peek();
    if (!state) return report.unknown("patterns", why_no_user_reads());
    report.text("register", register_name(state->number));
    test_counter(report, state->width, [&](std::uint64_t period) {
        perf_event_attr preloaded = standing_still(attributes);
        preloaded.sample_period = period;
        return LiveCounter{preloaded}.peek();
    });
}

void test_control_word(Report& report, int cpu) {
    report.about("control word");
    const ModelRegisters registers{cpu};
    for (const std::uint64_t pattern : patterns) {
        perf_event_attr attributes = standing_still(instruction_counter());
        // On a hybrid processor, the generic event names the type of this core's PMU.
        const auto pmu = static_cast<std::uint32_t>(attributes.config >> PERF_PMU_TYPE_SHIFT);
        attributes.type = pmu != 0 ? pmu : std::uint32_t{PERF_TYPE_RAW};
        attributes.config = pattern;
        try {
            const LiveCounter counter{attributes};
            const std::optional<RegisterState> state = counter.peek();
            std::optional<std::uint64_t> found;
            for (const CounterAddresses& addresses : CounterBank::of_this_cpu().counters())
                if (state && addresses.number == state->number &&
                    addresses.number < fixed_counter_flag)
                    found = registers.read(addresses.control);
            // The kernel owns the other bits, and drops a field that this model lacks.
            constexpr std::uint64_t on_every_x86 = 0xff84'ffff;
            if (found)
                judge(report, pattern, (*found & ~on_every_x86) | (pattern & on_every_x86), *found);
            else
                report.unknown(hexadecimal(pattern),
                               "the kernel took it, but " + registers.obstacle());
        } catch (const Error& error) {
            cannot_set(report, pattern, error.what());
        }
    }
}

// The same code for every pattern, so that it always adds the same count.
[[gnu::noinline]] std::uint64_t count_on_from(ExactCounter& counter, std::uint64_t value) {
    counter.write(value);
    counter.start();
    perf::run_known_loop();
    counter.stop();
    const auto count = counter.read();
    if (!count) throw Error{Status::incomplete, "exact counting failed; `tallis doctor` says why"};
    return *count;
}

void test_exact_counter(Report& report, const core::Refusal& no_pmu) {
    ExactCounter counter;
    report.about("exact counter");
    report.text("kind", "software, not a register", "tested because " + no_pmu.cause);
    const std::uint64_t step = count_on_from(counter, 0);
    report.number("step", step, "instructions counted on from each pattern, then taken off");
    report.failed = perf::judge_probe(perf::known_loop_instructions, step).has_value();
    for (const std::uint64_t pattern : patterns)
        judge(report, pattern, pattern, count_on_from(counter, pattern) - step);
    if (!report.failed) report.number("width", 64, "bits");
    report.about("control word");
    report.text("patterns", "none", "an exact counter has no control word");
}

}  // namespace

void test_counter(Report& report, unsigned width, const Preload& preload) {
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - width);
    std::uint64_t ones = 0;
    std::uint64_t zeros = 0;
    std::uint64_t above = 0;
    bool extends = true;
    for (const std::uint64_t pattern : patterns) {
        // The kernel loads the register with minus the period, so the top bit is always set.
        const std::uint64_t period = (0 - pattern) & mask;
        if (period == 0 || period > mask / 2) {
            cannot_set(report, pattern,
                       "the kernel loads only values that are negative in " +
                           std::to_string(width) + " bits.");
            continue;
        }
        const std::optional<RegisterState> state = preload(period);
        if (!state) {
            report.unknown(hexadecimal(pattern), "the counter could not be read.");
            continue;
        }
        // Nothing was counted, so the offset is minus what the kernel really wrote.
        if (const std::uint64_t written = (0 - state->offset) & mask; written != (pattern & mask)) {
            cannot_set(report, pattern, "the kernel loaded " + hexadecimal(written) + " instead.");
            continue;
        }
        judge(report, pattern, pattern & mask, state->raw & mask);
        ones |= state->raw & pattern;
        zeros |= ~state->raw & ~pattern;
        above |= state->raw & ~mask;
        extends = extends && state->offset + perf::sign_extended(state->raw, width) == 0;
    }
    report.number("width", width, "bits");
    if (ones == 0) return report.unknown("bits", "no pattern could be set.");
    report.word("bits that held a 1", ones & mask);
    report.word("bits that held a 0", zeros & mask);
    report.word("bits set above the width", above, "as the raw read gives them");
    report.flag("sign extension", extends,
                "extended from the top bit, the register cancels the kernel's offset");
    report.failed = report.failed || !extends;
}

Report test(int cpu) {
    return on_one_cpu(cpu, [](Report& report, int chosen) {
        if (const auto refusal = perf::check_pmu()) return test_exact_counter(report, *refusal);
        test_real_counter(report, "counter for instructions", instruction_counter());
        test_real_counter(report, "counter for cycles", cycle_counter());
        test_control_word(report, chosen);
    });
}

}  // namespace tallis::pmc
