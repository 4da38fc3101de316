#include "control/client.hpp"

#include <poll.h>
#include <pwd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <thread>

#include "core/text.hpp"

namespace tallis::control {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::chrono::seconds request_patience = 30s;
constexpr std::chrono::seconds listing_patience = 1s;

[[noreturn]] void raise_no_job(std::string cause) {
    core::Refusal{Status::no_job, std::move(cause),
                  "`tallis ctl list` shows the jobs, and `tallis stat --name` starts one"}
        .raise();
}

[[noreturn]] void raise_silence(const Address& address) {
    core::Refusal{Status::system, "the job " + core::quote(address.name) + " does not answer",
                  "if its `tallis stat` is suspended, resume it"}
        .raise();
}

// Its calls are raw, so that they are no cancellation points, and no I/O hook sees them.
class Connection {
public:
    explicit Connection(const Address& address)
        : address_{address}, socket_{open_socket(SOCK_NONBLOCK)} {}

    // False unless the address is held by the user whose it is.
    bool open(Clock::time_point deadline) {
        const SocketAddress to = address_.socket_address();
        while (syscall(SYS_connect, socket_.number(), to.generic(), to.size) != 0) {
            if (errno == ECONNREFUSED) return false;
            if (errno != EAGAIN) raise_system_error("cannot reach the job");
            if (Clock::now() >= deadline) raise_silence(address_);
            std::this_thread::sleep_for(1ms);
        }
        return peer_of(socket_).uid == address_.owner;
    }

    [[nodiscard]] pid_t process() const { return peer_of(socket_).pid; }

    // Empty if the job ends first.
    std::optional<Reply> exchange(const Request& request, Clock::time_point deadline) {
        // A job that turns us away hangs up early, and has said why.
        const std::string bytes = encode(request);
        for (std::string_view rest = bytes; !rest.empty();) {
            const long size = transfer(SYS_sendto, rest.data(), rest.size(), POLLOUT, deadline);
            if (size <= 0) break;
            rest.remove_prefix(static_cast<std::size_t>(size));
        }
        std::string received;
        for (std::array<char, 4096> buffer; received.size() <= longest_reply;) {
            const long size =
                transfer(SYS_recvfrom, buffer.data(), buffer.size(), POLLIN, deadline);
            if (size <= 0) break;
            received.append(buffer.data(), static_cast<std::size_t>(size));
        }
        return decode_reply(received);
    }

private:
    long transfer(long call, const char* bytes, std::size_t size, short readiness,
                  Clock::time_point deadline) {
        for (;;) {
            const long moved = syscall(call, socket_.number(), bytes, size, MSG_NOSIGNAL, 0L, 0L);
            if (moved >= 0 || errno != EAGAIN) return moved;
            const std::int64_t left = (deadline - Clock::now()) / 1ns;
            if (left <= 0) raise_silence(address_);
            timespec timeout{left / 1'000'000'000, left % 1'000'000'000};
            pollfd state{socket_.number(), readiness, 0};
            syscall(SYS_ppoll, &state, 1L, &timeout, nullptr, 0L);
        }
    }

    const Address& address_;
    core::Descriptor socket_;
};

uid_t user_named(std::string_view text) {
    const std::optional<std::uint64_t> number = core::parse_number(text);
    if (number && *number < std::numeric_limits<uid_t>::max()) return static_cast<uid_t>(*number);
    passwd entry{};
    passwd* found = nullptr;
    std::vector<char> strings(16384);
    getpwnam_r(std::string{text}.c_str(), &entry, strings.data(), strings.size(), &found);
    if (found != nullptr) return found->pw_uid;
    core::Refusal{Status::invalid, "there is no user " + core::quote(text),
                  "write JOB or USER/JOB, with the user's name or number"}
        .raise();
}

using Found = std::optional<std::pair<Address, pid_t>>;

Found job_at(const Address& address) {
    Connection connection{address};
    if (!connection.open(Clock::now() + request_patience)) return std::nullopt;
    return std::pair{address, connection.process()};
}

Found job_of_anyone(const std::string& name) {
    Found only;
    for (const Address& address : taken_addresses()) {
        const Found found = address.name == name ? job_at(address) : std::nullopt;
        if (found && std::exchange(only, found)) {
            core::Refusal{Status::conflict, "several users have a job named " + core::quote(name),
                          "write USER/JOB; `tallis ctl list` shows the users"}
                .raise();
        }
    }
    return only;
}

std::optional<JobInfo> describe(const Address& address) {
    const Clock::time_point deadline = Clock::now() + listing_patience;
    JobInfo job{.name = address.name, .owner = address.owner};
    Connection connection{address};
    try {
        if (!connection.open(deadline)) return std::nullopt;
        job.process = connection.process();
        const std::optional<Reply> reply = connection.exchange({Action::describe}, deadline);
        if (!reply) return std::nullopt;
        if (reply->status != Status::ok) return job;
        job.state = reply->counting ? JobState::counting : JobState::stopped;
        job.method = reply->method;
        job.subject = reply->subject;
        for (const core::Result& result : reply->results)
            job.events.append(job.events.empty() ? "" : ",").append(result.reading.name);
    } catch (const Error&) {  // one job that is suspended, or of another version, hides no other
    }
    return job;
}

}  // namespace

Client::Client(std::string_view job, std::chrono::milliseconds wait) {
    const Clock::time_point deadline = Clock::now() + wait;
    const bool names_user = job.find('/') != std::string_view::npos;
    const uid_t owner = names_user ? user_named(core::take_until(job, '/')) : geteuid();
    const Address address{owner, valid_name(job)};
    for (;;) {
        Found found = job_at(address);
        if (!found && !names_user && owner == 0) found = job_of_anyone(address.name);
        if (found) {
            std::tie(address_, process_) = *found;
            return;
        }
        if (Clock::now() >= deadline) raise_no_job("there is no job " + core::quote(address.name));
        std::this_thread::sleep_for(5ms);
    }
}

Reply Client::ask(const Request& request) const {
    core::split_event_list(request.events);  // refuses one that is too long to send
    const Clock::time_point deadline = Clock::now() + request_patience;
    Connection connection{address_};
    std::optional<Reply> reply;
    if (connection.open(deadline) && connection.process() == process_)
        reply = connection.exchange(request, deadline);
    if (!reply)
        raise_no_job("the job " + core::quote(name()) + " has ended, or has been destroyed");
    if (reply->status != Status::ok) throw Error{reply->status, reply->error};
    return std::move(*reply);
}

std::vector<JobInfo> list_jobs() {
    std::vector<JobInfo> jobs;
    for (const Address& address : taken_addresses()) {
        if (address.owner != geteuid() && geteuid() != 0) continue;
        if (std::optional<JobInfo> job = describe(address)) jobs.push_back(std::move(*job));
    }
    return jobs;
}

}  // namespace tallis::control
