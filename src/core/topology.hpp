// The machine's processors and caches, as the kernel describes them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace tallis::core {

enum class Holds : std::uint8_t { instructions = 1, data = 2, both = 3 };

// Here and below, a number that the kernel does not give is 0.
struct Cache {
    int level = 0;
    Holds holds = Holds::both;
    std::int64_t bytes = 0;
    int line_bytes = 0;
    int ways = 0;
    bool operator==(const Cache&) const = default;
};

// Of the CPUs that are online.
struct Topology {
    int cpus = 0;
    int cores = 0;
    int threads_per_core = 0;  // of the core that has the most
    int sockets = 0;
    int nodes = 0;
    int lowest_mhz = 0;
    int highest_mhz = 0;
    std::vector<Cache> caches;  // of the first CPU, by level
};

Topology read_topology(const std::string& folder = "/sys/devices/system");

struct Node {
    std::vector<int> cpus;  // sorted
    std::uint64_t bytes = 0;
};
// The NUMA nodes, in order. A kernel without NUMA has one.
std::vector<Node> read_nodes(const std::string& folder = "/sys/devices/system");

// The `name: value` lines of a file in /proc, up to the first blank one.
std::map<std::string, std::string, std::less<>> read_fields(const char* path);

}  // namespace tallis::core
