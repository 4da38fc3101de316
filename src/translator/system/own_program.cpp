#include "translator/system/own_program.hpp"

#include <cerrno>
#include <cstring>

#include "translator/platform/program_memory.hpp"
#include "translator/runtime/process.hpp"

namespace tallis::translator {
namespace {

bool names_own_program(std::uint64_t path_at) {
    constexpr std::size_t longest_spelling = 64;
    std::string_view path = string_in_program(Address{path_at}, longest_spelling).value_or("");
    if (!path.starts_with("/proc/") || !path.ends_with("/exe")) return false;
    path.remove_prefix(std::string_view{"/proc/"}.size());
    const std::string_view owner = take_field(path, '/');
    return (path == "exe" || path.starts_with("task/")) &&
           (owner == "self" || owner == "thread-self" ||
            parse_number<int>(owner) == own_process_id());
}

long read_link(Address buffer, std::uint64_t capacity) {
    if (static_cast<int>(capacity) <= 0) return -EINVAL;
    const std::string_view name = process().program.view().substr(0, capacity);
    if (!prepare_to_write(buffer, name.size())) return -EFAULT;
    return static_cast<long>(name.copy(pointer_to<char>(buffer), name.size()));
}

// Which argument is the path, if the call follows a last link in it.
std::optional<std::size_t> followed_path(const SystemCall& call) {
    const auto unless = [&](std::size_t flags, std::uint64_t no_follow, std::size_t path) {
        return (call.arguments[flags] & no_follow) == 0 ? std::optional{path} : std::nullopt;
    };
    switch (call.number) {
        case SYS_stat:
        case SYS_access:
        case SYS_execve: return 0;
        case SYS_faccessat:
        case SYS_openat2:
        case SYS_execveat: return 1;
        case SYS_open: return unless(1, O_NOFOLLOW, 0);
        case SYS_openat: return unless(2, O_NOFOLLOW, 1);
        case SYS_statx: return unless(2, AT_SYMLINK_NOFOLLOW, 1);
        case SYS_newfstatat:
        case SYS_faccessat2: return unless(3, AT_SYMLINK_NOFOLLOW, 1);
        default: return std::nullopt;
    }
}

}  // namespace

std::optional<long> redirect_own_program(SystemCall& call) {
    auto& arguments = call.arguments;
    if (call.number == SYS_readlink || call.number == SYS_readlinkat) {
        const std::size_t path = call.number == SYS_readlink ? 0 : 1;
        if (!names_own_program(arguments[path])) return std::nullopt;
        return read_link(Address{arguments[path + 1]}, arguments[path + 2]);
    }
    if (const std::optional<std::size_t> path = followed_path(call);
        path && names_own_program(arguments[*path])) {
        arguments[*path] = to_word(process().program_file.c_str());
    }
    return std::nullopt;
}

}  // namespace tallis::translator
