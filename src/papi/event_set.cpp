// The calls that make event sets and change their members.
#include "papi/event_set.hpp"

#include <algorithm>

#include "core/event_name.hpp"
#include "papi/components.hpp"
#include "papi/events.hpp"
#include "papi/threads.hpp"

namespace tallis::papi {
namespace {

struct Handles {
    std::vector<int> freed;
    int unused = 0;
};

std::atomic<EventSet*>& slot_of(int handle) {
    const auto number = static_cast<std::size_t>(handle);
    require(number / sets_per_page < set_pages.size(), PAPI_ENOMEM,
            "a million event sets exist. Fix: destroy those that are no longer used.");
    std::atomic<SetPage*>& page = set_pages[number / sets_per_page];
    if (page == nullptr) page = new SetPage{};
    return (*page)[number % sets_per_page];
}

int create() {
    register_this_thread();
    auto set = std::make_unique<EventSet>();
    const auto lock = lock_tables();
    auto& [freed, unused] = the<Handles>();
    const int handle = set->handle = freed.empty() ? unused : freed.back();
    std::atomic<EventSet*>& slot = slot_of(handle);
    slot = set.release();
    if (freed.empty())
        ++unused;
    else
        freed.pop_back();
    return handle;
}

void destroy(int handle) {
    std::unique_ptr<EventSet> set;  // it is stopped once the lock is released
    const auto lock = lock_tables();
    the<Handles>().freed.push_back(handle);
    set.reset(slot_of(handle).exchange(nullptr));
}

void assign_component(EventSet& set, int component) {
    require_enabled(component);
    if (set.has_component) return;
    set.configure(default_settings());
    set.component = component;
    set.has_component = true;
}

// Names that differ only in letter case or in libpfm4's prefixes mean the same event.
auto find_member(const EventSet& set, const Event& event) {
    return std::find_if(set.members.begin(), set.members.end(), [&](const Member& member) {
        return core::same_name(member.spelling, event.spelling);
    });
}

void add(EventSet& set, const Event& event) {
    require(find_member(set, event) == set.members.end(), PAPI_ECNFLCT,
            "the set has that event already.");
    assign_component(set, event.component);
    set.members.push_back({event.code, event.spelling});
    const tallis_status status = add_to(set.core, event);
    if (status == TALLIS_OK) return;
    set.members.pop_back();
    set.core.check(status, examine(event).error == PAPI_OK ? PAPI_ECNFLCT : PAPI_ENOEVNT);
}

void remove(EventSet& set, int code) {
    const std::size_t position = set.position_of(code);
    set.core.check(tallis_remove(set.core.get(), position));
    set.members.erase(set.members.begin() + static_cast<std::ptrdiff_t>(position));
}

int for_each_code(int (*change)(int, int), int set, const int* codes, int count) {
    if (codes == nullptr || count <= 0) return failed(PAPI_EINVAL);
    for (int done = 0; done < count; ++done)
        if (const int result = change(set, codes[done]); result != PAPI_OK)
            return done == 0 ? result : done;
    return PAPI_OK;
}

int state_of(const EventSet& set) {
    int state = set.running() ? PAPI_RUNNING : PAPI_STOPPED;
    if (set.settings.multiplexed) state |= PAPI_MULTIPLEXING;
    if (set.settings.thread) state |= PAPI_ATTACHED;
    if (set.settings.cpu) state |= PAPI_CPU_ATTACHED;
    for (const Member& member : set.members) {
        if (member.sampler.handler != nullptr) state |= PAPI_OVERFLOWING;
        if (!member.sampler.profile.empty()) state |= PAPI_OVERFLOWING | PAPI_PROFILING;
    }
    return state;
}

}  // namespace

std::size_t EventSet::position_of(int code) const {
    const auto found = find_member(*this, event_with_code(code));
    require(found != members.end(), PAPI_EINVAL, "the event is not in the set.");
    return static_cast<std::size_t>(found - members.begin());
}

EventSet& set_with(int handle) {
    EventSet* set = find_set(handle);
    if (set == nullptr) throw Failure{PAPI_ENOEVST, ""};
    return *set;
}

EventSet& stopped_set(int handle) {
    EventSet& set = set_with(handle);
    require(!set.running(), PAPI_EISRUN, "Fix: stop it first.");
    return set;
}

EventSet& configurable_set(int handle) {
    EventSet& set = stopped_set(handle);
    require(set.has_component, PAPI_ENOCMP, no_component);
    return set;
}

void forget_sets() {
    auto lock = lock_tables();
    const int used = the<Handles>().unused;
    lock.unlock();
    // From the top, so that the lowest handles are given out first again.
    for (int handle = used - 1; handle >= 0; --handle)
        if (find_set(handle) != nullptr) destroy(handle);
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_create_eventset(int* set) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        require_initialized();
        require(set != nullptr && *set == PAPI_NULL, PAPI_EINVAL,
                "Fix: set the handle to PAPI_NULL first.");
        *set = create();
    });
}

TALLIS_GATE int PAPI_cleanup_eventset(int set) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] { stopped_set(set) = EventSet{set}; });
}

TALLIS_GATE int PAPI_destroy_eventset(int* set) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        require(set != nullptr, PAPI_EINVAL);
        require(stopped_set(*set).members.empty(), PAPI_EINVAL,
                "the set has events. Fix: call PAPI_cleanup_eventset first.");
        destroy(*set);
        *set = PAPI_NULL;
    });
}

TALLIS_GATE int PAPI_assign_eventset_component(int set, int component) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        EventSet& found = stopped_set(set);
        require_component(component);
        require(!found.has_component, PAPI_EINVAL, "the set has a component already.");
        assign_component(found, component);
    });
}

TALLIS_GATE int PAPI_get_eventset_component(int set) {
    return answered([=] {
        require(set_with(set).has_component, PAPI_ENOCMP, no_component);
        return set_with(set).component;
    });
}

TALLIS_GATE int PAPI_add_event(int set, int code) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        EventSet& found = stopped_set(set);
        require((code & PAPI_UE_MASK) != 0, PAPI_EINVAL, "that is no event's code.");
        add(found, event_with_code(code));
    });
}

TALLIS_GATE int PAPI_add_named_event(int set, const char* name) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        EventSet& found = stopped_set(set);
        require(name != nullptr, PAPI_EINVAL);
        add(found, event_named(name));
    });
}

TALLIS_GATE int PAPI_remove_event(int set, int code) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] { remove(stopped_set(set), code); });
}

TALLIS_GATE int PAPI_remove_named_event(int set, const char* name) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        EventSet& found = stopped_set(set);
        require(name != nullptr, PAPI_EINVAL);
        remove(found, event_named(name).code);
    });
}

TALLIS_GATE int PAPI_add_events(int set, int* codes, int count) {
    TALLIS_LIBRARY_CALL;
    return for_each_code(PAPI_add_event, set, codes, count);
}

TALLIS_GATE int PAPI_remove_events(int set, int* codes, int count) {
    TALLIS_LIBRARY_CALL;
    return for_each_code(PAPI_remove_event, set, codes, count);
}

TALLIS_GATE int PAPI_num_events(int set) {
    return answered([=] { return static_cast<int>(set_with(set).members.size()); });
}

TALLIS_GATE int PAPI_list_events(int set, int* codes, int* count) {
    return guarded([=] {
        const std::vector<Member>& members = set_with(set).members;
        require(count != nullptr && *count >= 0 && (codes != nullptr || *count == 0), PAPI_EINVAL);
        for (std::size_t at = 0; at < std::min(members.size(), static_cast<std::size_t>(*count));
             ++at)
            codes[at] = members[at].code;
        *count = static_cast<int>(members.size());
    });
}

TALLIS_GATE int PAPI_state(int set, int* state) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        require(state != nullptr, PAPI_EINVAL);
        *state = state_of(set_with(set));
    });
}
