#include "papi/library.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "core/event_name.hpp"
#include "papi/threads.hpp"
#include "papi/user_events.hpp"

namespace tallis::papi {
namespace {

constinit std::mutex tables;
constinit std::mutex lifetime;  // taken before `tables`
constinit std::atomic<int> initialized_version{0};

[[gnu::constructor(101)]] void announce_gates() {
    TALLIS_ADD_GATES;
}

void before_fork() {
    lifetime.lock();
    tables.lock();
}

void after_fork() {
    tables.unlock();
    lifetime.unlock();
}

void initialize(int version) {
    require(version >= PAPI_VERSION_NUMBER(7, 0, 0, 0) && version <= PAPI_VERSION &&
                version % PAPI_VERSION_NUMBER(0, 1, 0, 0) == 0,
            PAPI_EINVAL,
            "the version is not 7.0, 7.1 or 7.2. Fix: pass PAPI_VER_CURRENT, and build against "
            "this library's papi.h.");
    [[maybe_unused]] static const int hooked = pthread_atfork(before_fork, after_fork, after_fork);
    const std::lock_guard guard{lifetime};
    if (is_initialized()) {
        require(version == initialized_version, PAPI_EINVAL,
                "another part of the program uses another version. Fix: build both against one "
                "papi.h.");
        return;
    }
    load_first_user_events();
    initialized_version = version;
}

}  // namespace

int caller_version() {
    const int version = initialized_version;
    return version != 0 ? version : soname_version;
}

bool is_initialized() {
    return initialized_version != 0;
}

void require_initialized() {
    require(is_initialized(), PAPI_ENOINIT, "Fix: call PAPI_library_init first.");
}

void initialize_if_needed() {
    if (!is_initialized()) initialize(soname_version);
}

std::unique_lock<std::mutex> lock_tables() {
    return std::unique_lock{tables};
}

std::string_view setting(const char* variable) {
    const char* text = secure_getenv(variable);
    return text != nullptr ? core::trimmed(text) : "";
}

void CoreSet::check(tallis_status status, int unavailable) const {
    if (status == TALLIS_OK) return;
    throw Failure{status == TALLIS_UNAVAILABLE ? unavailable : code_for(status),
                  tallis_error(get())};
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_library_init(int version) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        initialize(version);
        return version;
    });
}

TALLIS_GATE int PAPI_is_initialized() {
    if (!is_initialized()) return PAPI_NOT_INITED;
    return PAPI_LOW_LEVEL_INITED | (identifies_threads() ? PAPI_THREAD_LEVEL_INITED : 0);
}

TALLIS_GATE void PAPI_shutdown() {
    TALLIS_LIBRARY_CALL;
    guarded([] {
        const std::lock_guard guard{lifetime};
        if (initialized_version.exchange(0) == 0) return;
        forget_rates();
        forget_sets();
        forget_options();
        forget_threads();
        forget_user_events();
    });
}
