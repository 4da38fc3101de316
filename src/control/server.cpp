#include "control/server.hpp"

#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "control/address.hpp"

namespace tallis::control {
namespace {

// Beyond these, the oldest is dropped, so that stalled controllers cannot lock others out.
constexpr std::size_t most_connections = 128;

// Such a controller has given up, and must not find later that its request took effect.
bool has_hung_up(const core::Descriptor& socket) {
    pollfd state{socket.number(), 0, 0};
    return poll(&state, 1, 0) > 0;
}

}  // namespace

Server::Server(std::string_view name)
    : listener_{open_socket(SOCK_NONBLOCK)}, ready_{epoll_create1(EPOLL_CLOEXEC)} {
    const SocketAddress address = Address{geteuid(), valid_name(name)}.socket_address();
    const bool bound = bind(listener_.number(), address.generic(), address.size) == 0;
    if (!bound && errno == EADDRINUSE) {
        core::Refusal{Status::conflict, "the name " + core::quote(name) + " is in use",
                      "choose another; `tallis ctl list` shows your jobs"}
            .raise();
    }
    if (!bound || listen(listener_.number(), SOMAXCONN) != 0 ||
        !watch(EPOLL_CTL_ADD, listener_.number(), EPOLLIN))
        raise_system_error("cannot listen for controllers");
}

bool Server::watch(int operation, int descriptor, std::uint32_t events) {
    epoll_event event{.events = events, .data{.fd = descriptor}};
    return epoll_ctl(ready_.number(), operation, descriptor, &event) == 0;
}

void Server::serve(const Answer& answer) {
    epoll_event event{};
    if (epoll_wait(ready_.number(), &event, 1, 0) != 1) return;
    const int ready = event.data.fd;
    const auto connection = std::ranges::find_if(
        connections_, [&](const Connection& one) { return one.socket.number() == ready; });
    if (connection == connections_.end())
        admit();
    else if (!(connection->unsent.empty() ? receive(*connection, answer) : send_rest(*connection)))
        connections_.erase(connection);
}

void Server::admit() {
    Connection connection{core::Descriptor{
        accept4(listener_.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)}};
    if (!connection.socket) {
        if (errno == EAGAIN || errno == ECONNABORTED) return;
        // Out of descriptors or memory. The listener stays readable, so make room, or pause.
        if (connections_.empty())
            poll(nullptr, 0, 10);
        else
            connections_.pop_front();
        return;
    }
    if (const uid_t user = peer_of(connection.socket).uid; user != geteuid() && user != 0) {
        const core::Refusal refusal{Status::forbidden, "the job belongs to another user",
                                    "control it as that user, or as root"};
        connection.unsent = encode(Reply{refusal.status, refusal.text()});
        send_rest(connection);
        return;
    }
    if (!watch(EPOLL_CTL_ADD, connection.socket.number(), EPOLLIN)) return;
    if (connections_.size() == most_connections) connections_.pop_front();
    connections_.push_back(std::move(connection));
}

bool Server::receive(Connection& connection, const Answer& answer) {
    std::array<char, 16384> buffer;
    const ssize_t size = recv(connection.socket.number(), buffer.data(), buffer.size(), 0);
    if (size <= 0) return size < 0 && errno == EAGAIN;
    connection.received.append(buffer.data(), static_cast<std::size_t>(size));
    try {
        const std::optional<Request> request = decode_request(connection.received);
        if (!request) return true;
        if (has_hung_up(connection.socket)) return false;
        connection.unsent = encode(answer(*request));
        if (request->action == Action::destroy) listener_ = {};
    } catch (const Error& error) {
        connection.unsent = encode(Reply{error.status(), error.what()});
    } catch (const std::exception& error) {
        connection.unsent = encode(Reply{Status::system, error.what()});
    }
    return send_rest(connection) && watch(EPOLL_CTL_MOD, connection.socket.number(), EPOLLOUT);
}

bool Server::send_rest(Connection& connection) {
    std::string& unsent = connection.unsent;
    const ssize_t size =
        send(connection.socket.number(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (size < 0) return errno == EAGAIN;
    return !unsent.erase(0, static_cast<std::size_t>(size)).empty();
}

}  // namespace tallis::control
