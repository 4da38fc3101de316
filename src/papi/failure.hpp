// How a PAPI call fails: with a code for its caller, and a cause and a fix for PAPI_perror.
#pragma once

#include <papi.h>
#include <tallis/tallis.h>

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "translator/library_call.hpp"

namespace tallis::papi {

struct Failure : std::runtime_error {
    Failure(int error, const std::string& detail) : std::runtime_error{detail}, code{error} {}
    int code;
};

inline void require(bool condition, int code, const char* detail = "") {
    if (!condition) throw Failure{code, detail};
}

int code_for(tallis_status status) noexcept;

// "No" is a fair answer to a question, so PAPI_set_debug does not have it printed.
enum class Call : std::uint8_t { action, question };

// These two keep the failure for PAPI_perror, and return its code.
int failed(int code, const char* detail = "", Call call = Call::action) noexcept;
int failed_with_current_exception(Call call) noexcept;

// Prints a line on stderr whatever the debug level, for a fault that no call can return.
void warn(const std::string& message);

PAPI_debug_option_t debug_option();
void set_debug_option(PAPI_debug_option_t option);

// Runs `work`, which may return a result. Neither an exception nor a change of errno gets out.
template <typename Work>
int guarded(Work work, Call call = Call::action) {
    const int saved = errno;
    int result = PAPI_OK;
    try {
        if constexpr (std::is_void_v<decltype(work())>)
            work();
        else
            result = work();
    } catch (const std::exception&) {
        result = failed_with_current_exception(call);
    }
    errno = saved;
    return result;
}

template <typename Work>
int answered(Work work) {
    return guarded(work, Call::question);
}

// For a call that returns a pointer, and null on failure.
template <typename Work>
auto pointer_from(Work work) {
    decltype(work()) result = nullptr;
    answered([&] { result = work(); });
    return result;
}

}  // namespace tallis::papi
