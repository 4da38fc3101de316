#include "core/topology.hpp"

#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

#include "core/text.hpp"

namespace tallis::core {
namespace {

std::vector<std::string> paths_like(const std::string& pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner{&found, globfree};
    glob(pattern.c_str(), 0, nullptr, &found);
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

int integer_in(const std::string& path) {
    return std::atoi(text_in(path).c_str());
}

std::vector<Cache> caches_of(const std::string& cpu) {
    std::vector<Cache> caches;
    for (const std::string& folder : paths_like(cpu + "/cache/index[0-9]*")) {
        const std::string type = text_in(folder + "/type");
        Cache& cache = caches.emplace_back(Cache{
            .level = integer_in(folder + "/level"),
            .bytes = std::int64_t{integer_in(folder + "/size")} * 1024,  // always written in K
            .line_bytes = integer_in(folder + "/coherency_line_size"),
            .ways = integer_in(folder + "/ways_of_associativity")});
        if (type == "Data") cache.holds = Holds::data;
        if (type == "Instruction") cache.holds = Holds::instructions;
    }
    std::sort(caches.begin(), caches.end(), [](const Cache& left, const Cache& right) {
        return std::pair{left.level, right.holds} < std::pair{right.level, left.holds};
    });
    return caches;
}

}  // namespace

Topology read_topology(const std::string& folder) {
    Topology machine;
    // Ids have gaps, and a core's repeats in each die, so a core is known by its list of threads.
    std::map<std::string, int> cores;
    std::set<std::string> sockets;
    for (const std::string& cpu : paths_like(folder + "/cpu/cpu[0-9]*")) {
        const std::string threads = text_in(cpu + "/topology/thread_siblings_list");
        if (threads.empty() || text_in(cpu + "/online") == "0") continue;
        machine.threads_per_core = std::max(machine.threads_per_core, ++cores[threads]);
        sockets.insert(text_in(cpu + "/topology/physical_package_id"));
        machine.highest_mhz =
            std::max(machine.highest_mhz, integer_in(cpu + "/cpufreq/cpuinfo_max_freq") / 1000);
        if (++machine.cpus > 1) continue;
        machine.lowest_mhz = integer_in(cpu + "/cpufreq/cpuinfo_min_freq") / 1000;
        machine.caches = caches_of(cpu);
    }
    machine.cores = static_cast<int>(cores.size());
    machine.sockets = static_cast<int>(sockets.size());
    machine.nodes = static_cast<int>(paths_like(folder + "/node/node[0-9]*").size());
    return machine;
}

std::vector<Node> read_nodes(const std::string& folder) {
    const auto node_of = [](const std::string& cpu_list, const std::string& memory) {
        const std::string text = text_in(memory);  // `[Node 0 ]MemTotal: 123 kB` comes first
        return Node{parse_ranges(text_in(cpu_list), 1 << 20).value_or(std::vector<int>{}),
                    std::strtoull(&text[text.find(':') + 1], nullptr, 10) * 1024};
    };
    std::vector<std::string> paths = paths_like(folder + "/node/node[0-9]*");
    std::ranges::stable_sort(paths, {}, &std::string::size);  // by number
    if (paths.empty()) return {node_of(folder + "/cpu/online", "/proc/meminfo")};
    std::vector<Node> nodes;
    nodes.reserve(paths.size());
    for (const std::string& path : paths)
        nodes.push_back(node_of(path + "/cpulist", path + "/meminfo"));
    return nodes;
}

std::map<std::string, std::string, std::less<>> read_fields(const char* path) {
    std::map<std::string, std::string, std::less<>> fields;
    // Only the start, since the kernel asks every processor for its part of /proc/cpuinfo.
    std::vector<char> buffer(8192);
    std::string_view text = read_start(open_to_read(path), buffer);
    for (std::string_view line; !(line = take_until(text, '\n')).empty();) {
        if (line.find(':') == std::string_view::npos) continue;
        const std::string_view name = take_until(line, ':');
        fields.emplace(name, take_until(line, '\n'));
    }
    return fields;
}

}  // namespace tallis::core
