// The state of the library as a whole, and small things that all its parts need.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "papi/failure.hpp"

namespace tallis::papi {

// The version that this file's soname stands for.
extern const int soname_version;
// The version that the program was built against: its soname's, until PAPI_library_init says.
int caller_version();
// Before 7.2, two structures were smaller, and the modifiers of PAPI_enum_event were fewer.
inline bool has_old_layout() {
    return caller_version() < PAPI_VERSION_NUMBER(7, 2, 0, 0);
}

bool is_initialized();
void require_initialized();
// For the calls that need no PAPI_library_init.
void initialize_if_needed();

// Guards every shared table. It is never held while counting, nor around the program's callbacks.
[[nodiscard]] std::unique_lock<std::mutex> lock_tables();

// The one object of its type, never destroyed, since a program may count in its exit handlers.
template <typename Object>
Object& the() {
    static Object& object = *new Object{};
    return object;
}

// Without spaces around it, and empty if it is not set.
std::string_view setting(const char* variable);

// Cut to fit, and ended by a NUL.
inline void copy_text(std::span<char> field, std::string_view text) {
    field[text.copy(field.data(), field.size() - 1)] = '\0';
}

// Owns a set of the core.
class CoreSet {
public:
    CoreSet() { require(set_ != nullptr, PAPI_ENOMEM); }

    [[nodiscard]] tallis_set* get() const { return set_.get(); }
    // Throws the failure of a call on this set. `unavailable` is the code for what cannot be done.
    void check(tallis_status status, int unavailable = PAPI_ENOEVNT) const;

private:
    struct Destroy {
        void operator()(tallis_set* set) const { tallis_destroy(set); }
    };
    std::unique_ptr<tallis_set, Destroy> set_{tallis_create()};
};

struct FreeSnapshot {
    void operator()(const tallis_snapshot* snapshot) const { tallis_free_snapshot(snapshot); }
};
using Snapshot = std::unique_ptr<const tallis_snapshot, FreeSnapshot>;

// Each part's share of PAPI_shutdown.
void forget_options();
void forget_rates();
void forget_sets();
void forget_threads();
void forget_user_events();

}  // namespace tallis::papi
