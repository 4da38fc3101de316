#include "control/address.hpp"

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <limits>
#include <set>
#include <system_error>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"

namespace tallis::control {
namespace {

constexpr std::string_view prefix = "tallis/";
constexpr std::size_t longest_name = 64;

bool is_name(std::string_view text) {
    const auto is_allowed = [](char letter) {
        return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
               (letter >= '0' && letter <= '9') ||
               std::string_view{"._-+:@[]"}.find(letter) != std::string_view::npos;
    };
    return !text.empty() && text.size() <= longest_name && !text.starts_with('-') &&
           text != "list" && std::ranges::all_of(text, is_allowed);
}

}  // namespace

SocketAddress Address::socket_address() const {
    const std::string text = '\0' + std::string{prefix} + std::to_string(owner) + '/' + name;
    SocketAddress address;
    const std::size_t used = text.copy(address.path.sun_path, sizeof address.path.sun_path);
    address.size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + used);
    return address;
}

std::vector<Address> taken_addresses() {
    const auto table = core::read_file("/proc/net/unix", std::size_t{1} << 28U);
    if (!table) raise_system_error("cannot read /proc/net/unix");
    const std::string marker = " @" + std::string{prefix};
    std::set<Address> addresses;
    for (std::string_view line : core::data_lines(*table)) {
        const std::size_t begin = line.find(marker);
        if (begin == std::string_view::npos) continue;
        line.remove_prefix(begin + marker.size());
        const auto owner = core::parse_number(core::take_until(line, '/'));
        if (owner && *owner <= std::numeric_limits<uid_t>::max() && is_name(line))
            addresses.insert({static_cast<uid_t>(*owner), std::string{line}});
    }
    return {addresses.begin(), addresses.end()};
}

ucred peer_of(const core::Descriptor& connection) {
    ucred peer{.uid = static_cast<uid_t>(-1)};
    socklen_t size = sizeof peer;
    getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

std::string valid_name(std::string_view text) {
    if (is_name(core::trimmed(text))) return std::string{core::trimmed(text)};
    core::Refusal{Status::invalid, core::quote(text) + " cannot name a job",
                  "use 1 to " + std::to_string(longest_name) +
                      " letters, digits and ._-+:@[], with no - first, and not `list`"}
        .raise();
}

core::Descriptor open_socket(int flags) {
    core::Descriptor opened{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0)};
    if (!opened) raise_system_error("cannot make a Unix socket");
    return opened;
}

void raise_system_error(const std::string& action) {
    throw Error{Status::system, action + ": " + std::generic_category().message(errno)};
}

}  // namespace tallis::control
