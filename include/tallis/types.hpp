// The C++ names for the vocabulary of tallis.h.
#pragma once

#include <tallis/job.h>
#include <tallis/tallis.h>

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tallis {

enum class Status : std::uint8_t {
    ok = TALLIS_OK,
    invalid = TALLIS_INVALID,
    unknown_event = TALLIS_UNKNOWN_EVENT,
    unavailable = TALLIS_UNAVAILABLE,
    forbidden = TALLIS_FORBIDDEN,
    conflict = TALLIS_CONFLICT,
    incomplete = TALLIS_INCOMPLETE,
    running = TALLIS_RUNNING,
    not_running = TALLIS_NOT_RUNNING,
    no_memory = TALLIS_NO_MEMORY,
    system = TALLIS_SYSTEM,
    no_job = TALLIS_NO_JOB,
};

// From the most certain to the least. A derived value has the last origin among its terms.
enum class Origin : std::uint8_t {
    exact = TALLIS_ORIGIN_EXACT,
    measured = TALLIS_ORIGIN_MEASURED,
    scaled = TALLIS_ORIGIN_SCALED,
    modelled = TALLIS_ORIGIN_MODELLED,
};

enum class Method : std::uint8_t {
    automatic = TALLIS_METHOD_AUTO,
    hardware = TALLIS_METHOD_HARDWARE,
    exact = TALLIS_METHOD_EXACT,
};

enum class Scope : std::uint8_t {
    thread = TALLIS_SCOPE_THREAD,
    descendants = TALLIS_SCOPE_DESCENDANTS,
    process = TALLIS_SCOPE_PROCESS,
};

enum class Domain : std::uint8_t {
    user = TALLIS_DOMAIN_USER,
    kernel = TALLIS_DOMAIN_KERNEL,
    both = TALLIS_DOMAIN_BOTH,
};

constexpr std::string_view name_of(Origin origin) {
    switch (origin) {
        case Origin::exact: return "exact";
        case Origin::measured: return "measured";
        case Origin::scaled: return "scaled";
        case Origin::modelled: return "modelled";
    }
    return {};
}

constexpr std::string_view name_of(Method method) {
    switch (method) {
        case Method::automatic: return "auto";
        case Method::hardware: return "hardware";
        case Method::exact: return "exact";
    }
    return {};
}

template <typename Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Origin origin) {
    return out << name_of(origin);
}

struct Reading {
    std::string name;
    std::int64_t value = 0;
    std::string unit;
    Origin origin = Origin::measured;
    double coverage = 1;      // the share of the time that it really counted
    bool perturbed = false;   // taken while translation slowed the program
    bool incomplete = false;  // `value` is only a part of the count
    std::string missed;       // if so: the cause and the fix
};

enum class JobState : std::uint8_t {
    stopped = TALLIS_JOB_STOPPED,
    counting = TALLIS_JOB_COUNTING,
    silent = TALLIS_JOB_SILENT,
};

constexpr std::string_view name_of(JobState state) {
    switch (state) {
        case JobState::stopped: return "stopped";
        case JobState::counting: return "counting";
        case JobState::silent: return "silent";
    }
    return {};
}

// A job that `tallis stat --name` runs.
struct JobInfo {
    std::string name;
    unsigned owner = 0;
    int process = 0;  // its `tallis stat`
    JobState state = JobState::silent;
    Method method = Method::automatic;
    std::string events;
    std::string subject;  // the command, or what else is counted
};

namespace pmc {

// One finding of the low-level view.
struct Item {
    std::string subject;
    std::string name;
    std::string text;  // the value, as the command shows it
    std::string note;  // how it was found, or why it is unknown
    bool known = false;
    std::optional<std::uint64_t> number = std::nullopt;
};

}  // namespace pmc

// `what()` names the cause and the fix.
class Error : public std::runtime_error {
public:
    Error(Status status, const std::string& message)
        : std::runtime_error{message}, status_{status} {}
    [[nodiscard]] Status status() const noexcept { return status_; }

private:
    Status status_;
};

}  // namespace tallis
