// A controller's way to a named job.
#pragma once

#include <tallis/types.hpp>

#include <chrono>
#include <string_view>
#include <vector>

#include "control/address.hpp"
#include "control/messages.hpp"

namespace tallis::control {

// It holds no descriptor between requests. Members throw Error.
class Client {
public:
    // `JOB` is the caller's own or, for root, the only one of that name. `USER/JOB` is that user's.
    // It waits up to `wait` for the job to appear.
    Client(std::string_view job, std::chrono::milliseconds wait);

    [[nodiscard]] const std::string& name() const { return address_.name; }
    // To the job that was found, and never to a later one of the same name.
    Reply ask(const Request& request) const;

private:
    Address address_;
    pid_t process_ = 0;
};

// The caller's jobs or, for root, everyone's. Throws Error.
std::vector<JobInfo> list_jobs();

}  // namespace tallis::control
