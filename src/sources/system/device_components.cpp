// coretemp and infiniband: the kernel's hwmon sensors, and the counters of each InfiniBand port.
#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "sources/system/components.hpp"

namespace tallis::sources::system {
namespace {

void add_sensors(const std::string& device, const std::string& folder, std::vector<Probe>& probes) {
    struct Kind {
        std::string_view prefix;
        std::string_view words;
        std::string_view unit;
    };
    constexpr std::array<Kind, 7> kinds{{{"temp", "Temperature", "millidegrees C"},
                                         {"in", "Voltage", "mV"},
                                         {"fan", "Fan speed", "RPM"},
                                         {"curr", "Current", "mA"},
                                         {"power", "Power", "uW"},
                                         {"energy", "Energy used", "uJ"},
                                         {"humidity", "Humidity", "millipercent"}}};
    const std::string chip = core::text_in(folder + "name");
    for (const std::string& file : core::list_folder(folder)) {
        std::string_view item = file;
        const std::string sensor{core::take_until(item, '_')};
        const std::string type = sensor.substr(0, sensor.find_first_of("0123456789"));
        const auto* kind = std::ranges::find(kinds, type, &Kind::prefix);
        if (kind == kinds.end() || (item != "input" && (type != "power" || item != "average")))
            continue;
        const std::string label = core::text_in((folder + sensor).append("_label"));
        probes.push_back({.name = (device + ':').append(file),
                          .description = std::string{kind->words} + " of " + chip + ", " +
                                         (label.empty() ? sensor : label),
                          .unit = kind->unit,
                          .path = folder + file,
                          .instant = type != "energy"});
    }
}

std::vector<Probe> find_sensors(const std::string& root) {
    const std::string folder = root + "/sys/class/hwmon/";
    std::vector<Probe> probes;
    for (const std::string& device : core::list_folder(folder)) {
        // Older drivers keep their files with the parent device.
        const std::string own = folder + device + '/';
        add_sensors(device, core::text_in(own + "name").empty() ? own + "device/" : own, probes);
    }
    return probes;
}

// The standard counters stop at their largest value. Those of data and packets have 64 bits on
// newer ports, and then pass this one.
std::uint64_t ceiling_of(std::string_view counter) {
    constexpr std::array<std::pair<std::string_view, unsigned>, 12> narrow{{
        {"symbol_error", 16},
        {"link_error_recovery", 8},
        {"link_downed", 8},
        {"port_rcv_errors", 16},
        {"port_rcv_remote_physical_errors", 16},
        {"port_rcv_switch_relay_errors", 16},
        {"port_xmit_discards", 16},
        {"port_xmit_constraint_errors", 8},
        {"port_rcv_constraint_errors", 8},
        {"local_link_integrity_errors", 4},
        {"excessive_buffer_overrun_errors", 4},
        {"VL15_dropped", 16},
    }};
    const auto* found =
        std::ranges::find(narrow, counter, [](const auto& item) { return item.first; });
    return (std::uint64_t{1} << (found != narrow.end() ? found->second : 32U)) - 1;
}

void add_counter(const std::string& port, const std::string& folder, const std::string& counter,
                 std::vector<Probe>& probes) {
    const bool is_standard = folder.ends_with("/counters/");
    const bool is_data = counter.starts_with("port_") && counter.find("_data") != std::string::npos;
    Probe probe{.name = port + (is_standard ? ":" : "_ext:") + counter,
                .description = "The " + counter + " counter of port " + port +
                               (is_data ? ", in words of 4 bytes" : ""),
                .unit = is_data ? "words" : "",
                .path = folder + counter,
                .ceiling = is_standard ? ceiling_of(counter) : 0};
    probes.push_back(probe);
    // PAPI calls these extended, wherever they are.
    if (!is_standard || (!is_data && counter != "port_rcv_packets")) return;
    probe.name = port + "_ext:" + counter;
    probes.push_back(probe);
}

void add_port(const std::string& port, const std::string& folder, std::vector<Probe>& probes) {
    constexpr std::string_view setting = "lifespan";
    for (const char* group : {"counters/", "counters_ext/", "hw_counters/"}) {
        for (const std::string& counter : core::list_folder(folder + group))
            if (counter != setting) add_counter(port, folder + group, counter, probes);
    }
}

std::vector<Probe> find_ports(const std::string& root) {
    const std::string folder = root + "/sys/class/infiniband/";
    std::vector<Probe> probes;
    for (const std::string& device : core::list_folder(folder)) {
        const std::string ports = folder + device + "/ports/";
        for (const std::string& port : core::list_folder(ports))
            add_port((device + '_').append(port), ports + port + '/', probes);
    }
    return probes;
}

}  // namespace

constexpr Component coretemp{
    "coretemp",
    "Temperatures, voltages, fans and the other hwmon sensors",
    find_sensors,
    {"/sys/class/hwmon has no sensor",
     "load a driver such as coretemp or k10temp; virtual machines have no sensors"}};
constexpr Component infiniband{"infiniband",
                               "The counters of each InfiniBand port",
                               find_ports,
                               {"/sys/class/infiniband has no port with counters",
                                "load the adapter's driver, if there is one"}};

}  // namespace tallis::sources::system
