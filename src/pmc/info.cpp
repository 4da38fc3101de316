// The processor, its counters, and what user mode can tell of its control registers.
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>

#include "core/event_name.hpp"
#include "core/text.hpp"
#include "pmc/live_counter.hpp"
#include "pmc/model_registers.hpp"
#include "pmc/pmc.hpp"
#include "sources/perf/encoder.hpp"
#include "sources/perf/pmu_probe.hpp"
#include "sources/perf/processor.hpp"

#if defined(__x86_64__)
#include <x86intrin.h>

#include "pmc/cpuid.hpp"
#endif

namespace tallis::pmc {
namespace {

namespace perf = sources::perf;

constexpr const char* privileged = "only the kernel can read it.";

// Returns whether user mode may read the counters, if there are any.
std::optional<bool> describe_counters(Report& report) {
    report.about("counters");
    if (const auto refusal = perf::check_pmu()) {
        if (refusal->status == Status::unavailable)
            report.number("general", 0, refusal->text());
        else
            report.unknown("general", refusal->text());
        return std::nullopt;
    }
    const perf::CounterCensus census = perf::count_counters(sched_getcpu());
    report.number("general", census.general, "the largest group that the kernel takes");
    report.number("dedicated", census.dedicated, "for cycles or instructions, beside that group");
    const auto general = LiveCounter{instruction_counter()}.peek();
    const auto cycles = LiveCounter{cycle_counter()}.peek();
    if (general && cycles) {
        report.number("width", general->width, "bits, as the kernel uses them");
        report.number("width for cycles", cycles->width, "bits");
    } else if (const unsigned width = CounterBank::of_this_cpu().width; width != 0) {
        report.number("width", width, "bits, by CPUID");
    } else {
        report.unknown("width", why_no_user_reads());
    }
    return general.has_value();
}

// A load that waits for the one before takes about 1 ns from L1, and 50 or more uncached.
void describe_caching(Report& report) {
    constexpr int loads = 4096;
    const void* volatile cell = nullptr;
    cell = const_cast<const void**>(&cell);
    std::chrono::nanoseconds best = std::chrono::seconds{1};
    for (int round = 0; round < 5; ++round) {
        const auto began = std::chrono::steady_clock::now();
        const void* next = cell;
        for (int load = 0; load < loads; ++load)
            next = *static_cast<const void* const volatile*>(next);
        best = std::min(best, std::chrono::steady_clock::now() - began);
    }
    if (best < loads * std::chrono::nanoseconds{20})
        report.flag("caching", true, "inferred: a dependent load takes under 20 ns");
    else
        report.unknown("caching",
                       "loads are slow, which an emulator or a busy machine explains too.");
}

// Tried in a child that raises no SIGCHLD, so the program notices nothing.
std::optional<bool> misaligned_load_faults([[maybe_unused]] bool ask_for_checks) {
    const long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        std::signal(SIGBUS, [](int) { syscall(SYS_exit_group, 1); });
        sigset_t none{};
        sigprocmask(SIG_SETMASK, &none, nullptr);
        alignas(8) static const std::array<char, 16> bytes{};
        std::uint32_t value = 0;
#if defined(__x86_64__)
        constexpr std::uint64_t alignment_check = 1U << 18U;
        const std::uint64_t flags = __readeflags();
        __writeeflags(ask_for_checks ? flags | alignment_check : flags);
        asm volatile("movl 1(%1), %0" : "=r"(value) : "r"(bytes.data()) : "memory");
        __writeeflags(flags);
#else
        asm volatile("ldur %w0, [%1, 1]" : "=r"(value) : "r"(bytes.data()) : "memory");
#endif
        syscall(SYS_exit_group, 0);
    }
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(static_cast<pid_t>(child), &status, __WALL)) < 0 ||
        !WIFEXITED(status))
        return std::nullopt;
    return WEXITSTATUS(status) == 1;
}

void report_trial(Report& report, const char* name, std::optional<bool> result, const char* how) {
    if (result)
        report.flag(name, *result, how);
    else
        report.unknown(name, "the child process that tries it did not run to its end.");
}

#if defined(__x86_64__)

constexpr const char* time_stamp_instruction = "rdtsc";
constexpr const char* counter_instruction = "rdpmc";

void name_processor(Report& report) {
    const std::array<Cpuid, 4> brand{cpuid(0x8000'0002), cpuid(0x8000'0003), cpuid(0x8000'0004)};
    report.text("name",
                core::printable(core::trimmed(reinterpret_cast<const char*>(brand.data()))));
    report.flag("virtual", cpuid(1).ecx >> 31U, "CPUID's hypervisor bit");
}

void describe_apic(Report& report, int cpu) {
    report.about("local APIC");
    const bool has_long_id = cpuid(0xb).ebx != 0;
    report.number("id", has_long_id ? cpuid(0xb).edx : cpuid(1).ebx >> 24U, "by CPUID");
    const ModelRegisters registers{cpu};
    if (const auto base = registers.read(apic_base_msr)) {
        report.word("address", *base & ~std::uint64_t{0xfff}, "IA32_APIC_BASE");
        report.flag("x2APIC mode", (*base >> 10U & 1U) != 0, "if so, it is reached through MSRs");
        return;
    }
    const std::string memory = core::read_file("/proc/iomem").value_or("");
    for (std::string_view line : core::data_lines(memory)) {
        if (!line.ends_with(": Local APIC")) continue;
        // Only root sees the addresses; for anyone else they are 0.
        const auto address = core::parse_number("0x" + std::string{core::take_until(line, '-')});
        if (address.value_or(0) != 0) return report.word("address", *address, "by /proc/iomem");
    }
    report.unknown("address", registers.obstacle());
}

void describe_control_registers(Report& report, std::optional<bool> user_reads, int cpu) {
    report.about("control registers");
    // With UMIP, smsw traps, and the kernel answers with a constant.
    if ((cpuid(7).ecx >> 2U & 1U) != 0) {
        report.unknown("CR0", "UMIP hides it: smsw would give the kernel's stand-in.");
    } else {
        std::uint64_t cr0 = 0;
        asm volatile("smsw %0" : "=r"(cr0));
        report.word("CR0", cr0, "by smsw");
    }
    report.flag("CR0.PE, CR0.PG, CR4.PAE", true, "64-bit mode needs protection and paging");
    report_trial(report, "CR0.AM", misaligned_load_faults(true),
                 "tried: whether EFLAGS.AC turns alignment checks on");
    report.text("CR1", "none", "the architecture reserves it");
    for (const char* name : {"CR2", "CR3", "CR4"}) report.unknown(name, privileged);
    report.flag("CR4.TSD", !may_read_time_stamp(), "by prctl; it forbids rdtsc");
    if (user_reads)
        report.flag("CR4.PCE", *user_reads, "while an event is mapped; it allows rdpmc");
    else
        report.unknown("CR4.PCE", "the kernel tells it only through a working counter.");
    report.flag("CR4.FSGSBASE", (getauxval(AT_HWCAP2) & 2U) != 0, "by AT_HWCAP2");
    report.flag("CR4.OSXSAVE", (cpuid(1).ecx >> 27U & 1U) != 0, "by CPUID");
    report.flag("CR4.PKE", (cpuid(7).ecx >> 4U & 1U) != 0, "by CPUID");
    describe_apic(report, cpu);
}

#else

constexpr const char* time_stamp_instruction = "mrs cntvct_el0";
constexpr const char* counter_instruction = "mrs pmevcntr_el0";

void name_processor(Report& report) {
    for (const perf::Pmu* pmu : perf::encoder().pmus().cores()) report.text("PMU", pmu->name);
}

void describe_control_registers(Report& report, std::optional<bool> /*user_reads*/, int /*cpu*/) {
    report.about("control registers");
    report.text("CR0 to CR4, local APIC", "none", "they are x86's");
    report.unknown("SCTLR_EL1", privileged);
}

#endif

void describe_processor_at(Report& report, int cpu) {
    report.about("processor");
    report.number("CPU", static_cast<std::uint64_t>(cpu));
    name_processor(report);
    report.text("identity", perf::processor_identity());
    const std::string_view family = perf::encoder().family().name;
    report.text("event formulas", family.empty() ? "generic only" : std::string{family});

    const std::optional<bool> user_reads = describe_counters(report);
    report.about("user mode");
    report.flag(time_stamp_instruction, may_read_time_stamp());
    if (user_reads)
        report.flag(counter_instruction, *user_reads, *user_reads ? "" : why_no_user_reads());
    else
        report.flag(counter_instruction, false, "there is no counter to read");
    // The clock itself would use the forbidden instruction.
    if (may_read_time_stamp()) describe_caching(report);
    report_trial(report, "alignment checks", misaligned_load_faults(false),
                 "tried: a misaligned load");
    describe_control_registers(report, user_reads, cpu);
}

}  // namespace

bool may_read_time_stamp() {
    int mode = PR_TSC_ENABLE;
    prctl(PR_GET_TSC, &mode);
    return mode == PR_TSC_ENABLE;
}

Report info(int cpu) {
    return on_one_cpu(cpu, describe_processor_at);
}

}  // namespace tallis::pmc
