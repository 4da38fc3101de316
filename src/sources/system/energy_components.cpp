// rapl and powercap: two sets of names for the zones of the kernel's power capping class.
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "sources/system/components.hpp"

namespace tallis::sources::system {
namespace {

struct Zone {
    std::string folder;
    std::string name;     // package-0, core, uncore, dram or psys
    std::string package;  // its number, and on some processors its die
    std::string subzone;  // its number, if it is a part of the package
};

// The folders are intel-rapl:N and intel-rapl:N:M, on AMD too. N is not the package's number.
std::vector<Zone> find_zones(const std::string& root) {
    const std::string folder = root + "/sys/class/powercap/";
    std::vector<Zone> zones;
    for (const std::string& entry : core::list_folder(folder)) {
        std::string_view numbers = entry;
        if (core::take_until(numbers, ':') != "intel-rapl" || numbers.empty()) continue;
        const std::string parent =
            folder + "intel-rapl:" + std::string{core::take_until(numbers, ':')};
        const std::string parent_name = core::text_in(parent + "/name");
        std::string_view words = parent_name;
        const bool is_package = core::take_until(words, '-') == "package";
        if (!is_package && parent_name != "psys") continue;
        std::string package{core::take_until(words, '-')};
        if (core::take_until(words, '-') == "die") package.append("_DIE").append(words);
        zones.push_back({folder + entry + '/', core::text_in(folder + entry + "/name"), package,
                         std::string{numbers}});
    }
    return zones;
}

std::optional<Probe> energy_of(const Zone& zone, std::string name, std::string_view unit) {
    const std::optional<std::uint64_t> range = core::number_in(zone.folder + "max_energy_range_uj");
    if (range.value_or(0) == 0) return std::nullopt;
    // Twice the highest rating that the zone states, and never less than any processor can draw.
    constexpr double least_bound_uw = 500e6;
    double fastest = least_bound_uw;
    for (const char* file : {"constraint_0_max_power_uw", "constraint_1_max_power_uw"})
        fastest = std::max(
            fastest, 2 * static_cast<double>(core::number_in(zone.folder + file).value_or(0)));
    if (zone.name == "psys") fastest *= 4;
    // The range is the largest value of a 32-bit register, so it wraps one of its steps later.
    return Probe{.name = std::move(name),
                 .description = "Energy that " + zone.name + " has used",
                 .unit = unit,
                 .path = zone.folder + "energy_uj",
                 .modulus = *range + std::max<std::uint64_t>(*range >> 32U, 1),
                 .fastest = fastest};
}

std::vector<Probe> find_rapl(const std::string& root) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 5> domains{
        {{"package", "PACKAGE"},
         {"core", "PP0"},
         {"uncore", "PP1"},
         {"dram", "DRAM"},
         {"psys", "PSYS"}}};
    std::vector<Probe> probes;
    for (const Zone& zone : find_zones(root)) {
        const auto* domain = std::ranges::find_if(
            domains, [&](const auto& known) { return zone.name.starts_with(known.first); });
        if (domain == domains.end()) continue;
        const std::string prefix = std::string{domain->second} + "_ENERGY";
        const std::string place = ":PACKAGE" + (zone.package.empty() ? "0" : zone.package);
        std::optional<Probe> probe = energy_of(zone, prefix + place, "nJ");
        if (!probe) continue;
        probe->scale = 1000;
        probes.push_back(*probe);
        probe->name = (prefix + "_CNT").append(place);
        probe->description += ", in steps of its register";
        probe->unit = "";
        probe->scale = 0x1p32L / static_cast<long double>(probe->modulus);
        probes.push_back(*probe);
    }
    return probes;
}

std::vector<Probe> find_powercap(const std::string& root) {
    struct Setting {
        const char* name;
        const char* file;
        const char* description;
        std::string_view unit;
    };
    constexpr std::array<Setting, 8> settings{{
        {"MAX_ENERGY_RANGE_UJ", "max_energy_range_uj", "Where the energy counter wraps", "uJ"},
        {"MAX_POWER_A_UW", "constraint_0_max_power_uw", "The highest long-term limit", "uW"},
        {"POWER_LIMIT_A_UW", "constraint_0_power_limit_uw", "The long-term power limit", "uW"},
        {"TIME_WINDOW_A_US", "constraint_0_time_window_us", "The long-term limit's window", "us"},
        {"MAX_POWER_B_UW", "constraint_1_max_power_uw", "The highest short-term limit", "uW"},
        {"POWER_LIMIT_B_UW", "constraint_1_power_limit_uw", "The short-term power limit", "uW"},
        {"TIME_WINDOW_B", "constraint_1_time_window_us", "The short-term limit's window", "us"},
        {"ENABLED", "enabled", "1 if power is being limited", ""},
    }};
    std::vector<Probe> probes;
    for (const Zone& zone : find_zones(root)) {
        const std::string place =
            zone.package.empty()
                ? ":PSYS"
                : ":ZONE" + zone.package + (zone.subzone.empty() ? "" : "_SUBZONE") + zone.subzone;
        if (const std::optional<Probe> energy = energy_of(zone, "ENERGY_UJ" + place, "uJ"))
            probes.push_back(*energy);
        for (const auto& [name, file, description, unit] : settings) {
            if (access((zone.folder + file).c_str(), F_OK) != 0) continue;
            probes.push_back({.name = name + place,
                              .description = description + (", in " + zone.name),
                              .unit = unit,
                              .path = zone.folder + file,
                              .instant = true});
        }
    }
    return probes;
}

constexpr core::Reason no_zones{
    "/sys/class/powercap has no RAPL zone",
    "load the intel_rapl_msr module; virtual machines and most containers show none"};

}  // namespace

constexpr Component rapl{"rapl", "Energy used by each processor package", find_rapl, no_zones};
constexpr Component powercap{"powercap", "The energy and the limits of each power zone",
                             find_powercap, no_zones};

}  // namespace tallis::sources::system
