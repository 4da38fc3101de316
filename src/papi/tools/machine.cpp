// The tools that describe the machine and the library.
#include <sys/utsname.h>

#include <array>
#include <climits>

#include "papi/tools/tools.hpp"

namespace tallis::papi::tools {
namespace {

std::string version_text() {
    const int version = PAPI_get_opt(PAPI_LIB_VERSION, nullptr);
    return fmt::format("{}.{}.{}.{}", PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version),
                       PAPI_VERSION_REVISION(version), PAPI_VERSION_INCREMENT(version));
}

template <typename Value>
void print_field(std::string_view label, const Value& value, int width = 25) {
    fmt::print("{:<{}}: {}\n", label, width, value);
}

std::string identity_of(const PAPI_hw_info_t& hardware) {
    return fmt::format("Family/Model/Stepping {0}/{1}/{2}, {0:#04x}/{1:#04x}/{2:#04x}",
                       hardware.cpuid_family, hardware.cpuid_model, hardware.cpuid_stepping);
}

// Calls `visit(level, entry)` for each cache or TLB.
template <typename Entries, typename Visit>
void for_each_entry(Entries PAPI_mh_level_t::*kind, Visit visit) {
    const PAPI_mh_info_t& memory = PAPI_get_hardware_info()->mem_hierarchy;
    for (int level = 0; level < memory.levels; ++level)
        for (const auto& entry : memory.level[level].*kind)
            if (entry.type != PAPI_MH_TYPE_EMPTY) visit(level + 1, entry);
}

const char* contents_of(int type) {
    constexpr std::array names{"", "Instruction", "Data", "Unified"};
    return names.at(static_cast<std::size_t>(type & PAPI_MH_TYPE_UNIFIED));
}

void print_ways(int ways) {
    const std::string number = ways != 0 ? std::to_string(ways) : "Unknown";
    fmt::print("  Associativity:     {:>6}\n\n", ways == SHRT_MAX ? "Full" : number);
}

void print_abilities(const PAPI_component_info_t& component) {
    const auto line = [](const char* label, auto value) {
        fmt::print("{:32}{}: {}\n", "", label, value);
    };
    line("Version", std::string_view{component.version});
    line("Fast counter read", component.fast_counter_read);
    line("Overflow", component.hardware_intr);
    line("Attach", component.attach);
    line("Inherit", component.inherit);
    line("Domains", component.available_domains);
    line("Granularities", component.available_granularities);
}

void print_device_type(void* type) {
    const char* vendor = "";
    const char* status = "";
    int count = 0;
    PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__CHAR_NAME, &vendor);
    PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__CHAR_STATUS, &status);
    PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__INT_COUNT, &count);
    fmt::print("{:<18} ({})\n \\-> Status: {}\n", vendor, count, status);
    for (int device = 0; device < count; ++device) {
        for (const PAPI_dev_attr_e attribute :
             {PAPI_DEV_ATTR__CUDA_CHAR_DEVICE_NAME, PAPI_DEV_ATTR__ROCM_CHAR_DEVICE_NAME}) {
            if (const char* name = ""; PAPI_get_dev_attr(type, device, attribute, &name) == PAPI_OK)
                fmt::print(" \\-> {}: {}\n", device, name);
        }
    }
    fmt::print("\n");
}

}  // namespace

void print_rule(char letter) {
    fmt::print("{}\n", std::string(80, letter));
}

void print_heading(std::string_view title) {
    const PAPI_hw_info_t& hardware = *PAPI_get_hardware_info();
    utsname system{};
    uname(&system);
    fmt::print("{}\n", title);
    print_rule();
    print_field("PAPI version", version_text());
    print_field("Operating system", fmt::format("{} {}", system.sysname, system.release));
    print_field("Vendor string and code",
                fmt::format("{0} ({1}, {1:#x})", hardware.vendor_string, hardware.vendor));
    print_field("Model string and code",
                fmt::format("{0} ({1}, {1:#x})", hardware.model_string, hardware.model));
    print_field("CPU revision", fmt::format("{:f}", hardware.revision));
    print_field("CPUID", identity_of(hardware));
    print_field("CPU Max MHz", hardware.cpu_max_mhz);
    print_field("CPU Min MHz", hardware.cpu_min_mhz);
    print_field("Total cores", hardware.totalcpus);
    print_field("SMT threads per core", hardware.threads);
    print_field("Cores per socket", hardware.cores);
    print_field("Sockets", hardware.sockets);
    print_field("Cores per NUMA region", hardware.ncpu);
    print_field("NUMA regions", hardware.nnodes);
    print_field("Running in a VM", hardware.virtualized != 0 ? "yes" : "no");
    if (hardware.virtualized != 0) print_field("VM Vendor", hardware.virtual_vendor_string);
    print_field("Number Hardware Counters", PAPI_num_hwctrs());
    print_field("Max Multiplex Counters", PAPI_get_opt(PAPI_MAX_MPX_CTRS, nullptr));
    print_field("Fast counter read (rdpmc)",
                PAPI_get_component_info(0)->fast_counter_read ? "yes" : "no");
    print_rule();
    fmt::print("\n");
}

void version(Arguments& arguments) {
    arguments.finish();
    fmt::print("PAPI Version: {}\n", version_text());
}

void error_codes(Arguments& arguments) {
    arguments.finish();
    const std::string rule(34, '-');
    fmt::print("\n{0}\nFor PAPI Version: {1}\n{0}\n", rule, version_text());
    for (int code = 0; code > -PAPI_NUM_ERRORS; --code)
        fmt::print("Error code {:4}: {}\n", code, PAPI_strerror(code));
    fmt::print("There are {} error codes defined\n{}\n\n", PAPI_NUM_ERRORS, rule);
}

void component_avail(Arguments& arguments) {
    const bool detailed = arguments.flag({"-d"});
    arguments.finish();
    print_heading("Available components and hardware information.");
    for (const bool active : {false, true}) {
        fmt::print("{} components:\n", active ? "Active" : "Compiled-in");
        for (int index = 0; index < PAPI_num_components(); ++index) {
            const PAPI_component_info_t& component = *PAPI_get_component_info(index);
            if (active && component.disabled != 0) continue;
            fmt::print("Name:   {:<23} {}\n", component.name, component.description);
            if (component.disabled != 0)
                fmt::print("   \\-> Disabled: {}\n", component.disabled_reason);
            if (component.partially_disabled != 0)
                fmt::print("   \\-> Partially disabled: {}\n", component.partially_disabled_reason);
            if (!active) continue;
            fmt::print("{:32}Native: {}, Preset: {}, Counters: {}\n{:32}PMUs supported:", "",
                       component.num_native_events, component.num_preset_events,
                       component.num_cntrs, "");
            for (const auto* pmu = component.pmu_names; *pmu != nullptr; ++pmu)
                fmt::print("{} {}", pmu == component.pmu_names ? "" : ",", *pmu);
            fmt::print("\n");
            if (detailed) print_abilities(component);
        }
        fmt::print("\n");
    }
    print_rule();
}

void mem_info(Arguments& arguments) {
    arguments.finish();
    fmt::print("Memory Cache and TLB Hierarchy Information.\n");
    print_rule();
    fmt::print("TLB Information.\n\n");
    for_each_entry(&PAPI_mh_level_t::tlb, [](int level, const PAPI_mh_tlb_info_t& tlb) {
        fmt::print("L{} {} TLB:\n  Page Size:         {:6} KB\n  Number of Entries: {:6}\n", level,
                   contents_of(tlb.type), tlb.page_size / 1024, tlb.num_entries);
        print_ways(tlb.associativity);
    });
    fmt::print("\nCache Information.\n\n");
    for_each_entry(&PAPI_mh_level_t::cache, [](int level, const PAPI_mh_cache_info_t& cache) {
        fmt::print(
            "L{} {} Cache:\n  Total size:        {:6} KB\n  Line size:         {:6} B\n"
            "  Number of Lines:   {:6}\n",
            level, contents_of(cache.type), cache.size / 1024, cache.line_size, cache.num_lines);
        print_ways(cache.associativity);
    });
}

void hardware_avail(Arguments& arguments) {
    arguments.finish();
    const PAPI_hw_info_t& hardware = *PAPI_get_hardware_info();
    const auto field = [](std::string_view label, const auto& value) {
        print_field(label, value, 38);
    };
    fmt::print("\n{:-<80}\nVendor           DevCount\n", "Device Summary ");
    for (void* type = nullptr; PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &type) == PAPI_OK;)
        print_device_type(type);
    fmt::print("{:-<80}\n", "Device Information ");
    field("Vendor", fmt::format("{0} ({1},{1:#x})", hardware.vendor_string, hardware.vendor));
    field("Name", hardware.model_string);
    field("CPUID", identity_of(hardware));
    field("Sockets", hardware.sockets);
    field("Numa regions", hardware.nnodes);
    field("Cores per socket", hardware.cores);
    field("Cores per NUMA region", hardware.ncpu);
    field("SMT threads per core", hardware.threads);
    for_each_entry(&PAPI_mh_level_t::cache, [&](int level, const PAPI_mh_cache_info_t& cache) {
        constexpr std::array suffixes{"", "i", "d", ""};
        field(fmt::format("L{}{} Cache", level,
                          suffixes.at(static_cast<std::size_t>(cache.type & PAPI_MH_TYPE_UNIFIED))),
              fmt::format("Size/LineSize/Lines/Assoc {}KB/{}B/{}/{}", cache.size / 1024,
                          cache.line_size, cache.num_lines, cache.associativity));
    });
    for (void* type = nullptr; PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__CPU, &type) == PAPI_OK;) {
        for (int node = 0; node < hardware.nnodes; ++node) {
            unsigned megabytes = 0;
            if (PAPI_get_dev_attr(type, node, PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE, &megabytes) ==
                PAPI_OK)
                field(fmt::format("Numa Node {} Memory", node), fmt::format("{}MB", megabytes));
        }
    }
    fmt::print("\n");
    print_rule();
}

}  // namespace tallis::papi::tools
