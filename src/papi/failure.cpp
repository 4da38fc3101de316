#include "papi/failure.hpp"

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "core/own_io.hpp"
#include "papi/library.hpp"

namespace tallis::papi {
namespace {

constexpr std::array<const char*, PAPI_NUM_ERRORS> meanings{
    "No error",
    "Invalid argument",
    "Out of memory",
    "The system refused a call",
    "The component cannot do that",
    "The count is incomplete",
    "A fault in the library",
    "No such event can be counted here",
    "The event cannot be counted in this set",
    "The event set is not running",
    "The event set is running",
    "No event set has that handle",
    "The code is not that of a preset",
    "This machine has no counters",
    "Unspecified failure",
    "Permission denied",
    "The library is not initialized",
    "No component",
    "Not supported",
    "Not implemented",
    "The buffer is too small",
    "The set's domain does not allow that",
    "The event's attributes are wrong or missing",
    "A limit on events or attributes was reached",
    "Those features do not work together",
    "The event's component is disabled",
    "The component initializes on first use",
    "The event needs more than one run",
    "Only a part of the component works",
};

// Of fixed size, so that a read that fails in a handler allocates nothing.
struct Latest {
    int code = PAPI_OK;
    std::array<char, 1024> detail{};
};
constinit thread_local Latest latest;

int print_latest(int code) {
    PAPI_perror("PAPI Error");
    return code;
}

constinit std::atomic<int> debug_level{PAPI_QUIET};
constinit std::atomic<PAPI_debug_handler_t> debug_handler{print_latest};

}  // namespace

int code_for(tallis_status status) noexcept {
    switch (status) {
        case TALLIS_OK: return PAPI_OK;
        case TALLIS_NO_JOB:
        case TALLIS_INVALID: return PAPI_EINVAL;
        case TALLIS_UNKNOWN_EVENT:
        case TALLIS_UNAVAILABLE: return PAPI_ENOEVNT;
        case TALLIS_FORBIDDEN: return PAPI_EPERM;
        case TALLIS_CONFLICT: return PAPI_ECNFLCT;
        case TALLIS_INCOMPLETE: return PAPI_ECLOST;
        case TALLIS_RUNNING: return PAPI_EISRUN;
        case TALLIS_NOT_RUNNING: return PAPI_ENOTRUN;
        case TALLIS_NO_MEMORY: return PAPI_ENOMEM;
        case TALLIS_SYSTEM: return PAPI_ESYS;
    }
    return PAPI_EBUG;
}

int failed(int code, const char* detail, Call call) noexcept {
    const int saved = errno;
    latest.code = code;
    latest.detail[std::string_view{detail}.copy(latest.detail.data(), latest.detail.size() - 1)] =
        0;
    const PAPI_debug_handler_t handler = debug_handler;
    if (call == Call::action && handler != nullptr &&
        (debug_level != PAPI_QUIET || secure_getenv("PAPI_VERBOSE") != nullptr))
        handler(code);
    errno = saved;
    return code;
}

int failed_with_current_exception(Call call) noexcept {
    try {
        throw;
    } catch (const Failure& failure) {
        return failed(failure.code, failure.what(), call);
    } catch (const std::bad_alloc&) {
        return failed(PAPI_ENOMEM, "", call);
    } catch (const std::exception& failure) {
        return failed(PAPI_EINVAL, failure.what(), call);
    }
}

void warn(const std::string& message) {
    const core::OwnIo own;
    std::fprintf(stderr, "PAPI: %s\n", message.c_str());
}

PAPI_debug_option_t debug_option() {
    return {debug_level, debug_handler};
}

void set_debug_option(PAPI_debug_option_t option) {
    require(option.level >= PAPI_QUIET && option.level <= PAPI_VERB_ESTOP, PAPI_EINVAL);
    debug_level = option.level;
    debug_handler = option.handler;
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_set_debug(int level) {
    return guarded([=] { set_debug_option({level, debug_handler}); });
}

TALLIS_GATE char* PAPI_strerror(int error) {
    if (error > 0 || error < (has_old_layout() ? PAPI_EMULPASS : PAPI_PARTIAL)) return nullptr;
    return const_cast<char*>(meanings[static_cast<std::size_t>(-error)]);
}

TALLIS_GATE void PAPI_perror(const char* prefix) {
    const tallis::core::OwnIo own;
    const bool prefixed = prefix != nullptr && *prefix != '\0';
    std::fprintf(stderr, "%s%s%s%s%s\n", prefixed ? prefix : "", prefixed ? ": " : "",
                 PAPI_strerror(latest.code), latest.detail[0] != '\0' ? ": " : "",
                 latest.detail.data());
}
