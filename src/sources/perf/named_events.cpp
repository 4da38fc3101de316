#include "sources/perf/named_events.hpp"

#include <charconv>
#include <string>

namespace tallis::sources::perf {
namespace {

core::NativeEvent hardware_event(std::string name, std::string description, core::EventCode code,
                                 std::string_view alias = {}) {
    return {.name = std::move(name),
            .alias = alias,
            .description = std::move(description),
            .code = std::move(code),
            .method = Method::hardware,
            .can_overflow = true};
}

void add_generic_events(std::vector<core::NativeEvent>& events) {
    const auto add = [&](perf_hw_id id, const char* name, const char* alias, const char* meaning) {
        events.push_back(hardware_event(name, meaning, {PERF_TYPE_HARDWARE, id}, alias));
    };
    add(PERF_COUNT_HW_CPU_CYCLES, "cycles", "cpu-cycles", "Core clock cycles");
    add(PERF_COUNT_HW_INSTRUCTIONS, "instructions", "", "Instructions completed");
    add(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches", "branch-instructions",
        "Jumps, calls and returns");
    add(PERF_COUNT_HW_BRANCH_MISSES, "branch-misses", "", "Mispredicted branches");
    add(PERF_COUNT_HW_CACHE_REFERENCES, "cache-references", "",
        "Cache accesses, usually to the last level");
    add(PERF_COUNT_HW_CACHE_MISSES, "cache-misses", "", "Cache misses, usually in the last level");
    add(PERF_COUNT_HW_REF_CPU_CYCLES, "ref-cycles", "", "Cycles at a fixed reference frequency");
    add(PERF_COUNT_HW_BUS_CYCLES, "bus-cycles", "", "Bus clock cycles");
    add(PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend",
        "Cycles in which the front end delivered nothing");
    add(PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend",
        "Cycles in which the back end accepted nothing");
}

void add_cache_events(std::vector<core::NativeEvent>& events) {
    struct Access {
        std::string one;
        std::string many;
        std::uint64_t id;
    };
    const Access load{"load", "loads", PERF_COUNT_HW_CACHE_OP_READ};
    const Access store{"store", "stores", PERF_COUNT_HW_CACHE_OP_WRITE};
    const Access prefetch{"prefetch", "prefetches", PERF_COUNT_HW_CACHE_OP_PREFETCH};

    const auto add = [&](perf_hw_cache_id cache, const std::string& name, const std::string& title,
                         std::initializer_list<const Access*> accesses) {
        for (const Access* access : accesses) {
            const std::uint64_t config = cache | access->id << 8U;
            const std::uint64_t miss = std::uint64_t{PERF_COUNT_HW_CACHE_RESULT_MISS} << 16U;
            events.push_back(hardware_event(name + '-' + access->many, title + ' ' + access->many,
                                            {PERF_TYPE_HW_CACHE, config}));
            events.push_back(hardware_event(name + '-' + access->one + "-misses",
                                            title + ' ' + access->many + " that missed",
                                            {PERF_TYPE_HW_CACHE, config | miss}));
        }
    };
    add(PERF_COUNT_HW_CACHE_L1D, "L1-dcache", "Level 1 data cache", {&load, &store, &prefetch});
    add(PERF_COUNT_HW_CACHE_L1I, "L1-icache", "Level 1 instruction cache", {&load, &prefetch});
    add(PERF_COUNT_HW_CACHE_LL, "LLC", "Last-level cache", {&load, &store, &prefetch});
    add(PERF_COUNT_HW_CACHE_DTLB, "dTLB", "Data TLB", {&load, &store, &prefetch});
    add(PERF_COUNT_HW_CACHE_ITLB, "iTLB", "Instruction TLB", {&load});
    add(PERF_COUNT_HW_CACHE_BPU, "branch", "Branch predictor", {&load});
    add(PERF_COUNT_HW_CACHE_NODE, "node", "Local memory", {&load, &store, &prefetch});
}

void add_software_events(std::vector<core::NativeEvent>& events) {
    const auto add = [&](perf_sw_ids id, const char* name, const char* alias, const char* meaning) {
        events.push_back(software_event(name, meaning, id));
        events.back().alias = alias;
    };
    add(PERF_COUNT_SW_TASK_CLOCK, "task-clock", "", "Time on a CPU, in user and kernel mode");
    add(PERF_COUNT_SW_CPU_CLOCK, "cpu-clock", "", "Time on a CPU, by that CPU's timer");
    add(PERF_COUNT_SW_PAGE_FAULTS, "page-faults", "faults", "Page faults");
    add(PERF_COUNT_SW_PAGE_FAULTS_MIN, "minor-faults", "", "Page faults that needed no I/O");
    add(PERF_COUNT_SW_PAGE_FAULTS_MAJ, "major-faults", "", "Page faults that waited for I/O");
    add(PERF_COUNT_SW_CONTEXT_SWITCHES, "context-switches", "cs", "Times a thread left its CPU");
    add(PERF_COUNT_SW_CPU_MIGRATIONS, "cpu-migrations", "migrations", "Moves to another CPU");
    add(PERF_COUNT_SW_ALIGNMENT_FAULTS, "alignment-faults", "",
        "Unaligned accesses that the kernel completed");
    add(PERF_COUNT_SW_EMULATION_FAULTS, "emulation-faults", "",
        "Instructions that the kernel emulated");
}

}  // namespace

bool is_scheduler_event(std::uint64_t id) {
    return id == PERF_COUNT_SW_CONTEXT_SWITCHES || id == PERF_COUNT_SW_CPU_MIGRATIONS ||
           id == PERF_COUNT_SW_CGROUP_SWITCHES;
}

core::NativeEvent software_event(std::string name, std::string description, std::uint64_t id) {
    const bool clock = id == PERF_COUNT_SW_TASK_CLOCK || id == PERF_COUNT_SW_CPU_CLOCK;
    return {.name = std::move(name),
            .description = std::move(description),
            .unit = clock ? "ns" : "",
            .code{PERF_TYPE_SOFTWARE, id},
            // A signal at each switch would end every wait that the thread begins.
            .can_overflow = !is_scheduler_event(id),
            .has_modes = !clock && !is_scheduler_event(id)};
}

std::vector<core::NativeEvent> named_events() {
    std::vector<core::NativeEvent> events;
    add_software_events(events);
    add_generic_events(events);
    add_cache_events(events);
    return events;
}

std::optional<core::NativeEvent> raw_event(std::string_view name) {
    if (!name.starts_with('r')) return std::nullopt;
    std::uint64_t config = 0;
    const auto [end, error] = std::from_chars(name.begin() + 1, name.end(), config, 16);
    if (error != std::errc{} || end != name.end()) return std::nullopt;
    return hardware_event(std::string{name}, "A raw PMU event", {PERF_TYPE_RAW, config});
}

}  // namespace tallis::sources::perf
