// What stands behind an event set's handle.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "papi/library.hpp"

namespace tallis::papi {

struct Settings {
    int domain = PAPI_DOM_USER;
    int granularity = PAPI_GRN_THR;
    bool inherits = false;
    bool multiplexed = false;
    std::optional<int> thread;
    std::optional<int> cpu;
};

// What happens when an event overflows: the handler is called, or the profile gets a sample.
struct Sampler {
    PAPI_overflow_handler_t handler = nullptr;
    std::vector<PAPI_sprofil_t> profile;
    int profile_flags = 0;
    unsigned seed = 1;
};

struct Member {
    int code = 0;
    std::string spelling;
    Sampler sampler;
};

struct EventSet {
    int handle = PAPI_NULL;
    bool has_component = false;
    int component = 0;  // that of its first event, unless it was given one
    CoreSet core;
    std::vector<Member> members;  // in the order of the core's set
    Settings settings;

    [[nodiscard]] bool running() const { return tallis_is_running(core.get()) != 0; }
    // Throws unless it is a member.
    [[nodiscard]] std::size_t position_of(int code) const;
    // Changes all the settings, or throws and changes none.
    void configure(const Settings& wanted);
};

Settings default_settings();
// Fortran's routine names no set, so it sets the default.
void set_default_inheritance(bool inherits);

// Sets are found without a lock, since handlers read them: a handle picks a page, then a slot.
inline constexpr std::size_t sets_per_page = 1024;
using SetPage = std::array<std::atomic<EventSet*>, sets_per_page>;
inline constinit std::array<std::atomic<SetPage*>, 1024> set_pages{};

inline EventSet* find_set(int handle) noexcept {
    const auto number = static_cast<std::size_t>(handle);
    if (number / sets_per_page >= set_pages.size()) return nullptr;
    const SetPage* page = set_pages[number / sets_per_page].load(std::memory_order_acquire);
    return page != nullptr ? (*page)[number % sets_per_page].load(std::memory_order_acquire)
                           : nullptr;
}

inline constexpr const char* no_component =
    "the set has no component. Fix: add an event, or call PAPI_assign_eventset_component.";

// These throw unless there is such a set. The last also needs it to have a component.
EventSet& set_with(int handle);
EventSet& stopped_set(int handle);
EventSet& configurable_set(int handle);

}  // namespace tallis::papi
