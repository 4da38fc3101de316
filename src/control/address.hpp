// Where a named job listens: a Unix socket in Linux's abstract namespace, which has no file to go
// stale, and lasts as long as the process that holds it.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/descriptor.hpp"

namespace tallis::control {

struct SocketAddress {
    sockaddr_un path{.sun_family = AF_UNIX};
    socklen_t size = 0;

    [[nodiscard]] const sockaddr* generic() const {
        return reinterpret_cast<const sockaddr*>(&path);
    }
};

// Each user has names of their own.
struct Address {
    uid_t owner = 0;
    std::string name;

    [[nodiscard]] SocketAddress socket_address() const;
    bool operator<(const Address& other) const {
        return std::tie(owner, name) < std::tie(other.owner, other.name);
    }
};

// Those that some socket holds now, in order. Any user can take any address, so only the
// credentials of a connection show whose it is.
std::vector<Address> taken_addresses();
// Of the process at the other end; its user is -1 if that is unknown.
ucred peer_of(const core::Descriptor& connection);

// These throw Error.
std::string valid_name(std::string_view text);
core::Descriptor open_socket(int flags);
[[noreturn]] void raise_system_error(const std::string& action);

}  // namespace tallis::control
