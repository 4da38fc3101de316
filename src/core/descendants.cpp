#include "core/descendants.hpp"

#include <algorithm>
#include <string>

#include "core/text.hpp"

namespace tallis::core {
namespace {

// 0 if it has none, has ended, or is hidden from this user.
pid_t parent_of(pid_t process) {
    const std::string status = read_file("/proc/" + std::to_string(process) + "/stat").value_or("");
    const std::size_t name_end = status.rfind(") ");
    if (name_end == std::string::npos) return 0;
    std::string_view fields = std::string_view{status}.substr(name_end + 2);
    take_until(fields, ' ');
    return static_cast<pid_t>(parse_number(take_until(fields, ' ')).value_or(0));
}

}  // namespace

Descendants::Descendants(std::span<const pid_t> roots, std::span<const pid_t> excluded)
    : roots_{roots.begin(), roots.end()}, in_tree_{{0, false}} {
    for (const pid_t process : excluded) in_tree_[process] = false;
    for (const pid_t process : roots) in_tree_[process] = true;
}

bool Descendants::is_in_tree(pid_t process) {
    const auto [entry, is_new] = in_tree_.emplace(process, false);
    if (!is_new) return entry->second;
    // A parent that ends while we look passes its children on to another.
    for (pid_t tried = 0, parent = parent_of(process); parent != tried;
         tried = parent, parent = parent_of(process)) {
        if (is_in_tree(parent)) return entry->second = true;
    }
    return false;
}

std::vector<pid_t> Descendants::find() {
    std::vector<pid_t> found;
    for (const std::string& name : list_folder("/proc")) {
        const auto process = static_cast<pid_t>(parse_number(name).value_or(0));
        if (is_in_tree(process) && std::ranges::count(roots_, process) == 0)
            found.push_back(process);
    }
    return found;
}

}  // namespace tallis::core
