// What stands behind a tallis_set, and the guard that every C function runs its work in.
#pragma once

#include <tallis/tallis.h>

#include <array>
#include <cerrno>
#include <string>

#include "core/description.hpp"
#include "core/event_set.hpp"
#include "sources/registry.hpp"
#include "translator/library_call.hpp"

struct tallis_set {
    tallis::core::EventSet events{tallis::sources::catalogue()};
    std::array<char, 1024> error{};  // fixed, so that a failed read allocates nothing

    // Behind the strings of the latest tallis_describe.
    tallis::core::Description description;
    std::string refusal;

    tallis_status fail(tallis_status status, const tallis::core::Reason& reason) noexcept {
        reason.write(error);
        return status;
    }
    tallis_status fail_with_current_exception() noexcept;
};

namespace tallis::api {

class KeepErrno {
public:
    KeepErrno() = default;
    KeepErrno(const KeepErrno&) = delete;
    KeepErrno& operator=(const KeepErrno&) = delete;
    ~KeepErrno() { errno = saved_; }

private:
    int saved_ = errno;
};

inline void require_argument(bool valid, const char* complaint) {
    if (!valid) throw Error{Status::invalid, complaint};
}

// Runs `work`, which may return a status. Neither an exception nor a change of errno gets out.
template <typename Work>
tallis_status guarded(tallis_set* set, Work work) noexcept {
    if (set == nullptr) return TALLIS_INVALID;
    const KeepErrno keep;
    try {
        if constexpr (std::is_void_v<decltype(work())>) {
            work();
            return TALLIS_OK;
        } else {
            return work();
        }
    } catch (...) {
        return set->fail_with_current_exception();
    }
}

}  // namespace tallis::api
