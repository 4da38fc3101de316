// The hardware, and its clocks.
#include "papi/machine.hpp"

#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "core/topology.hpp"
#include "papi/library.hpp"

namespace tallis::papi {
namespace {

// Puts a cache or a TLB in the first free place of its level.
template <typename Entry, typename Entries>
void add_entry(PAPI_mh_info_t& memory, int level, Entries PAPI_mh_level_t::*kind, Entry entry) {
    if (level < 1 || level > PAPI_MAX_MEM_HIERARCHY_LEVELS) return;
    memory.levels = std::max(memory.levels, level);
    for (Entry& place : memory.level[level - 1].*kind) {
        if (place.type != PAPI_MH_TYPE_EMPTY) continue;
        place = entry;
        return;
    }
}

#if defined(__x86_64__)

// All zero if the processor has no such leaf.
std::array<unsigned, 4> cpuid(unsigned leaf, unsigned subleaf = 0) {
    std::array<unsigned, 4> words{};
    auto& [a, b, c, d] = words;
    __get_cpuid_count(leaf, subleaf, &a, &b, &c, &d);
    return words;
}

int bits(unsigned word, unsigned lowest, unsigned count) {
    return static_cast<int>(word >> lowest & ((1U << count) - 1));
}

// Those for pages of 4 KiB.
void add_tlbs(PAPI_hw_info_t& info) {
    const auto add = [&](int level, int type, int entries, int ways) {
        if (entries == 0) return;
        add_entry(info.mem_hierarchy, level, &PAPI_mh_level_t::tlb,
                  PAPI_mh_tlb_info_t{type, entries, 4096, ways});
    };
    if (info.vendor == PAPI_VENDOR_AMD) {
        constexpr std::array<int, 16> coded_ways{0,  1, 2,  3,  4,  6,  8,   0,
                                                 16, 0, 32, 48, 64, 96, 128, SHRT_MAX};
        const unsigned first = cpuid(0x80000005)[1];
        const unsigned second = cpuid(0x80000006)[1];
        // Since Zen 5, a flag says that the second level's sizes are in units of 32.
        const int unit = bits(cpuid(0x80000021)[0], 14, 1) != 0 ? 32 : 1;
        for (const auto& [type, shift] :
             {std::pair{PAPI_MH_TYPE_INST, 0U}, {PAPI_MH_TYPE_DATA, 16U}}) {
            const int ways = bits(first, shift + 8, 8);
            add(1, type, bits(first, shift, 8), ways == 0xff ? SHRT_MAX : ways);
            add(2, type, bits(second, shift, 12) * unit,
                coded_ways[static_cast<std::size_t>(bits(second, shift + 12, 4))]);
        }
    } else if (info.vendor == PAPI_VENDOR_INTEL) {
        for (unsigned subleaf = 0; subleaf <= std::min(cpuid(0x18)[0], 32U); ++subleaf) {
            const auto [last, geometry, sets, kind] = cpuid(0x18, subleaf);
            if (bits(kind, 0, 5) == 0 || bits(geometry, 0, 1) == 0) continue;
            int type = PAPI_MH_TYPE_DATA;
            if (bits(kind, 0, 5) == 2) type = PAPI_MH_TYPE_INST;
            if (bits(kind, 0, 5) == 3) type = PAPI_MH_TYPE_UNIFIED;
            const int ways = bits(geometry, 16, 16);
            add(bits(kind, 5, 3), type, ways * bits(sets, 0, 15),
                bits(kind, 8, 1) != 0 ? SHRT_MAX : ways);
        }
    }
}

void add_processor_details(PAPI_hw_info_t& info) {
    add_tlbs(info);
    info.virtualized = bits(cpuid(1)[2], 31, 1);
    if (info.virtualized == 0) return;
    std::array<unsigned, 4> words{};
    __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
    std::memcpy(info.virtual_vendor_string, &words[1], 3 * sizeof(unsigned));
}

#else
void add_processor_details(PAPI_hw_info_t& /*info*/) {}
#endif

void identify_processor(PAPI_hw_info_t& info) {
    auto fields = core::read_fields("/proc/cpuinfo");
    const auto number = [&](const char* name) {
        return static_cast<int>(std::strtol(fields[name].c_str(), nullptr, 0));
    };
    if (fields.contains("CPU implementer")) {
        info.vendor = number("CPU implementer");
        copy_text(info.vendor_string, info.vendor == PAPI_VENDOR_ARM_ARM ? "ARM_ARM" : "ARM");
        copy_text(info.model_string,
                  "ARMv" + fields["CPU architecture"] + ' ' + fields["CPU part"]);
        info.cpuid_family = number("CPU architecture");
        info.cpuid_model = number("CPU part");
        info.cpuid_stepping = number("CPU variant");
        info.revision = static_cast<float>(number("CPU revision"));
    } else {
        if (fields["vendor_id"] == "GenuineIntel") info.vendor = PAPI_VENDOR_INTEL;
        if (fields["vendor_id"] == "AuthenticAMD") info.vendor = PAPI_VENDOR_AMD;
        copy_text(info.vendor_string, fields["vendor_id"]);
        copy_text(info.model_string, fields["model name"]);
        info.cpuid_family = number("cpu family");
        info.cpuid_model = number("model");
        info.cpuid_stepping = number("stepping");
        info.revision = static_cast<float>(info.cpuid_stepping);
    }
    info.model = info.cpuid_model;
    info.cpu_max_mhz = info.cpu_min_mhz = number("cpu MHz");
}

PAPI_hw_info_t describe_hardware() {
    PAPI_hw_info_t info{};
    identify_processor(info);
    const core::Topology machine = core::read_topology();
    info.totalcpus =
        machine.cpus != 0 ? machine.cpus : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
    info.sockets = std::max(machine.sockets, 1);
    info.nnodes = std::max(machine.nodes, 1);
    info.threads = std::max(machine.threads_per_core, 1);
    info.cores = (machine.cores != 0 ? machine.cores : info.totalcpus) / info.sockets;
    info.ncpu = info.totalcpus / info.nnodes;
    if (machine.highest_mhz != 0) info.cpu_max_mhz = machine.highest_mhz;
    if (machine.lowest_mhz != 0) info.cpu_min_mhz = machine.lowest_mhz;
    info.clock_mhz = info.cpu_max_mhz;
    info.mhz = static_cast<float>(info.cpu_max_mhz);
    static_assert(static_cast<int>(core::Holds::data) == PAPI_MH_TYPE_DATA);
    for (const core::Cache& cache : machine.caches) {
        const auto bytes = static_cast<int>(std::min<std::int64_t>(cache.bytes, INT_MAX));
        add_entry(
            info.mem_hierarchy, cache.level, &PAPI_mh_level_t::cache,
            PAPI_mh_cache_info_t{static_cast<int>(cache.holds), bytes, cache.line_bytes,
                                 cache.line_bytes != 0 ? bytes / cache.line_bytes : 0, cache.ways});
    }
    add_processor_details(info);
    return info;
}

long long nanoseconds_on(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// At the highest clock rate, or at 1 GHz on a machine that does not tell.
long long cycles_on(clockid_t clock) {
    const PAPI_hw_info_t* info = pointer_from([] { return &hardware_info(); });
    const long long mhz = info != nullptr && info->cpu_max_mhz != 0 ? info->cpu_max_mhz : 1000;
    const long long time = nanoseconds_on(clock);
    return time / 1000 * mhz + time % 1000 * mhz / 1000;
}

}  // namespace

PAPI_hw_info_t& hardware_info() {
    static PAPI_hw_info_t info = describe_hardware();
    return info;
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE const PAPI_hw_info_t* PAPI_get_hardware_info() {
    return pointer_from([] { return &hardware_info(); });
}

TALLIS_GATE long long PAPI_get_real_nsec() {
    return nanoseconds_on(CLOCK_REALTIME);
}

TALLIS_GATE long long PAPI_get_real_usec() {
    return nanoseconds_on(CLOCK_REALTIME) / 1000;
}

TALLIS_GATE long long PAPI_get_real_cyc() {
#if defined(__x86_64__)
    return static_cast<long long>(__builtin_ia32_rdtsc());
#else
    return cycles_on(CLOCK_MONOTONIC);
#endif
}

TALLIS_GATE long long PAPI_get_virt_nsec() {
    return nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
}

TALLIS_GATE long long PAPI_get_virt_usec() {
    return nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) / 1000;
}

TALLIS_GATE long long PAPI_get_virt_cyc() {
    return cycles_on(CLOCK_THREAD_CPUTIME_ID);
}
