// Finds the live processes below some others, through /proc.
#pragma once

#include <sys/types.h>

#include <map>
#include <span>
#include <vector>

namespace tallis::core {

// It remembers each process that it has placed, so a second look is quick.
class Descendants {
public:
    // The branches that begin at `excluded` are left out.
    explicit Descendants(std::span<const pid_t> roots, std::span<const pid_t> excluded = {});

    // Without the roots.
    std::vector<pid_t> find();

private:
    bool is_in_tree(pid_t process);

    std::vector<pid_t> roots_;
    std::map<pid_t, bool> in_tree_;
};

}  // namespace tallis::core
