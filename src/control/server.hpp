// Holds a job's name, and answers its controllers without ever waiting for one.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <string_view>

#include "control/messages.hpp"
#include "core/descriptor.hpp"

namespace tallis::control {

class Server {
public:
    // What it throws goes to the controller.
    using Answer = std::function<Reply(const Request&)>;

    // Throws Error if the name is malformed or taken.
    explicit Server(std::string_view name);

    // Readable while `serve` has something to do.
    [[nodiscard]] int descriptor() const { return ready_.number(); }
    // Takes one step, which answers at most one request. `destroy` gives up the name.
    void serve(const Answer& answer);

private:
    struct Connection {
        core::Descriptor socket;
        std::string received;
        std::string unsent;
    };

    void admit();
    // These return whether the connection is still needed.
    bool receive(Connection& connection, const Answer& answer);
    static bool send_rest(Connection& connection);

    bool watch(int operation, int descriptor, std::uint32_t events);

    core::Descriptor listener_;
    core::Descriptor ready_;
    std::list<Connection> connections_;  // the oldest first
};

}  // namespace tallis::control
