// A temporary folder of small files, and made-up sysfs trees to put in it.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace tallis::test {

class ScratchTree {
public:
    ScratchTree() : root_{std::filesystem::temp_directory_path() / "tallis-XXXXXX"} {
        if (mkdtemp(root_.data()) == nullptr) std::abort();
    }
    ScratchTree(const ScratchTree&) = delete;
    ScratchTree& operator=(const ScratchTree&) = delete;
    ~ScratchTree() { std::filesystem::remove_all(root_); }

    [[nodiscard]] const std::string& root() const { return root_; }
    void write(const std::string& path, const std::string& text) const {
        const std::filesystem::path file = root_ + '/' + path;
        std::filesystem::create_directories(file.parent_path());
        std::ofstream{file, std::ios::binary} << text;
    }

    void add_pmu(const std::string& name, int type,
                 std::map<std::string, std::string> files = {}) const {
        files.insert({{"type", std::to_string(type)},
                      {"format/event", "config:0-7"},
                      {"format/umask", "config:8-15"},
                      {"format/edge", "config:18"},
                      {"format/inv", "config:23"},
                      {"format/cmask", "config:24-31"},
                      {"format/ldlat", "config1:0-15"}});
        const std::string folder = "bus/event_source/devices/" + name + '/';
        for (const auto& [path, text] : files) write(folder + path, text + '\n');
    }
    void add_hybrid_cores() const {
        add_pmu("cpu_core", 4,
                {{"cpus", "0-3"},
                 {"events/slots", "event=0x00,umask=0x4"},
                 {"events/mem-stores", "event=0xcd,umask=0x2"}});
        add_pmu("cpu_atom", 10, {{"cpus", "4-7"}, {"events/mem-stores", "event=0xd0,umask=0x6"}});
    }

private:
    std::string root_;
};

}  // namespace tallis::test
