#include "core/topology.hpp"

#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <set>

#include "core/event_name.hpp"

namespace tallis::core {
namespace {

std::vector<std::string> paths_like(const std::string& pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner{&found, globfree};
    glob(pattern.c_str(), 0, nullptr, &found);
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

std::string word_in(const std::string& path) {
    std::string word;
    std::ifstream{path} >> word;
    return word;
}

int number_in(const std::string& path) {
    return std::atoi(word_in(path).c_str());
}

std::vector<Cache> caches_of(const std::string& cpu) {
    std::vector<Cache> caches;
    for (const std::string& folder : paths_like(cpu + "/cache/index[0-9]*")) {
        const std::string type = word_in(folder + "/type");
        Cache& cache = caches.emplace_back(
            Cache{.level = number_in(folder + "/level"),
                  .bytes = std::int64_t{number_in(folder + "/size")} * 1024,  // always written in K
                  .line_bytes = number_in(folder + "/coherency_line_size"),
                  .ways = number_in(folder + "/ways_of_associativity")});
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
        const std::string threads = word_in(cpu + "/topology/thread_siblings_list");
        if (threads.empty() || word_in(cpu + "/online") == "0") continue;
        machine.threads_per_core = std::max(machine.threads_per_core, ++cores[threads]);
        sockets.insert(word_in(cpu + "/topology/physical_package_id"));
        machine.highest_mhz =
            std::max(machine.highest_mhz, number_in(cpu + "/cpufreq/cpuinfo_max_freq") / 1000);
        if (++machine.cpus > 1) continue;
        machine.lowest_mhz = number_in(cpu + "/cpufreq/cpuinfo_min_freq") / 1000;
        machine.caches = caches_of(cpu);
    }
    machine.cores = static_cast<int>(cores.size());
    machine.sockets = static_cast<int>(sockets.size());
    machine.nodes = static_cast<int>(paths_like(folder + "/node/node[0-9]*").size());
    return machine;
}

std::map<std::string, std::string, std::less<>> read_fields(const char* path) {
    std::map<std::string, std::string, std::less<>> fields;
    std::ifstream file{path};
    for (std::string line; std::getline(file, line) && !line.empty();) {
        const std::size_t colon = line.find(':');
        if (colon != std::string::npos)
            fields.emplace(trimmed(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
    }
    return fields;
}

}  // namespace tallis::core
