// What a controller and a job say to each other: one request and one reply on each connection.
#pragma once

#include <tallis/types.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/event_name.hpp"
#include "core/event_set.hpp"

namespace tallis::control {

inline constexpr std::size_t longest_request = core::longest_event_list + 64;
inline constexpr std::size_t longest_reply = std::size_t{16} << 20U;

enum class Action : std::uint8_t { describe, set, start, stop, read, reset, destroy };

struct Request {
    Action action = Action::describe;
    std::string events;  // these two are for `set`
    bool model = false;
    bool operator==(const Request&) const = default;
};

struct Reply {
    Status status = Status::ok;
    std::string error;

    std::string subject;  // the command, or what else is counted
    bool counting = false;
    Method method = Method::automatic;
    std::chrono::nanoseconds elapsed{};  // while the counters ran, since they were last at zero
    std::vector<core::Result> results;   // with values only after `read`
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);

// Empty if the bytes are only the beginning of one. They throw Error if they cannot be that.
std::optional<Request> decode_request(std::string_view bytes);
// Its text is made printable, since root may be reading what another user wrote.
std::optional<Reply> decode_reply(std::string_view bytes);

}  // namespace tallis::control
