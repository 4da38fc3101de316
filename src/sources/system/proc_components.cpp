// io, net and stealtime, whose formats are in proc(5).
#include <unistd.h>

#include <array>

#include "core/text.hpp"
#include "sources/system/components.hpp"

namespace tallis::sources::system {
namespace {

constexpr std::size_t largest_table = std::size_t{64} << 20U;

std::vector<Probe> find_io(const std::string& root) {
    const std::string path = root + "/proc/self/io";
    if (access(path.c_str(), F_OK) != 0) return {};
    const auto probe = [&](const char* name, const char* description, std::string_view unit,
                           OwnShare share = OwnShare::none) {
        return Probe{name, description, unit, path, name, 0, 1, false, 0, 0, 0, share};
    };
    return {
        probe("rchar", "What the process's system calls read", "bytes", OwnShare::bytes_read),
        probe("wchar", "What its system calls wrote", "bytes", OwnShare::bytes_written),
        probe("syscr", "Its system calls that read", "", OwnShare::reads),
        probe("syscw", "Its system calls that write", "", OwnShare::writes),
        probe("read_bytes", "What it had fetched from storage", "bytes"),
        probe("write_bytes", "What it made dirty, to be sent to storage", "bytes"),
        probe("cancelled_write_bytes", "Dirty data that it truncated away first", "bytes"),
    };
}

std::vector<Probe> find_net(const std::string& root) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 16> columns{{
        {"rx:bytes", "Data received on "},
        {"rx:packets", "Packets received on "},
        {"rx:errors", "Bad packets received on "},
        {"rx:dropped", "Packets received and dropped, or missed, on "},
        {"rx:fifo", "Overruns of the receive queue of "},
        {"rx:frame", "Errors of length, checksum or framing on "},
        {"rx:compressed", "Compressed packets received on "},
        {"rx:multicast", "Multicast packets received on "},
        {"tx:bytes", "Data sent on "},
        {"tx:packets", "Packets sent on "},
        {"tx:errors", "Failures to send on "},
        {"tx:dropped", "Packets dropped on their way out of "},
        {"tx:fifo", "Underruns of the send queue of "},
        {"tx:colls", "Collisions on "},
        {"tx:carrier", "Sends that lost the carrier, or were aborted, on "},
        {"tx:compressed", "Compressed packets sent on "},
    }};
    const std::string path = root + "/proc/net/dev";
    const std::string table = core::read_file(path, largest_table).value_or("");
    std::vector<Probe> probes;
    for (std::string_view line : core::data_lines(table)) {
        if (line.find(':') == std::string_view::npos) continue;
        const std::string interface { core::take_until(line, ':') };
        for (int column = 0; const auto& [name, words] : columns) {
            probes.push_back({interface + ':' + std::string{name}, std::string{words} + interface,
                              name.ends_with("bytes") ? "bytes" : "", path, interface, column++});
        }
    }
    return probes;
}

std::vector<Probe> find_stealtime(const std::string& root) {
    constexpr int steal_column = 7;
    const long double tick_us = 1e6L / static_cast<long double>(sysconf(_SC_CLK_TCK));
    const std::string path = root + "/proc/stat";
    const std::string table = core::read_file(path, largest_table).value_or("");
    std::vector<Probe> probes;
    for (std::string_view line : core::data_lines(table)) {
        const std::string row{core::take_until(line, ' ')};
        if (!row.starts_with("cpu")) break;
        // PAPI numbers the CPUs from 1.
        const std::optional<std::uint64_t> cpu = core::parse_number(row.substr(3));
        probes.push_back({cpu ? "CPU" + std::to_string(*cpu + 1) : "TOTAL",
                          "Time that the hypervisor took from " + (cpu ? row : "all CPUs"), "us",
                          path, row, steal_column, tick_us});
    }
    return probes;
}

}  // namespace

constexpr Component io{
    "io",
    "The process's I/O, as the kernel counts it",
    find_io,
    {"there is no /proc/self/io", "mount /proc, on a kernel with CONFIG_TASK_IO_ACCOUNTING"},
    true,
    false};
constexpr Component net{"net",
                        "The traffic of each network interface",
                        find_net,
                        {"/proc/net/dev lists no interface", "mount /proc"}};
constexpr Component stealtime{"stealtime",
                              "Time that a hypervisor took from this machine",
                              find_stealtime,
                              {"/proc/stat lists no CPU", "mount /proc"}};

}  // namespace tallis::sources::system
