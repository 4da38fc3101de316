// libsde's C functions.
#include <cerrno>
#include <cstdlib>
#include <map>
#include <memory>

#include "core/own_io.hpp"
#include "sde/events.hpp"
#include "sources/sde/private_calls.hpp"
#include "translator/library_call.hpp"

int _sde_be_verbose = 0;
int _sde_debug = 0;

namespace tallis::sde {
namespace {

struct Withdraw {
    void operator()(Event* event) const {
        event->withdraw();
        delete event;
    }
};
template <typename Kind = Event>
using Owned = std::unique_ptr<Kind, Withdraw>;

// Never destroyed, so that its handle stays good after a shutdown.
struct Library {
    std::string prefix;
    std::map<std::string, Owned<>, std::less<>> events;

    [[nodiscard]] Event& find(const char* name) const {
        const auto found = events.find(name);
        require(found != events.end(), "the library has no event of that name");
        return *found->second;
    }
};

constinit std::mutex libraries_lock;

[[gnu::constructor(101)]] void announce_gates() {
    TALLIS_ADD_GATES;
}

// Neither an exception nor a change of errno gets out.
template <typename Work>
int guarded(Work work) noexcept {
    const int saved = errno;
    Failure failure{SDE_OK, ""};
    try {
        work();
    } catch (const Failure& thrown) {
        failure = thrown;
    } catch (const std::exception&) {
        failure = {SDE_ENOMEM, "out of memory"};
    }
    if (failure.code != SDE_OK && _sde_be_verbose != 0) {
        const core::OwnIo own;
        std::fprintf(stderr, "libsde: %s.\n", failure.cause);
    }
    errno = saved;
    return failure.code;
}

template <typename Work>
int in_library(papi_handle_t handle, const char* name, Work work) {
    return guarded([&] {
        require(handle != nullptr && name != nullptr, "the handle or the name is null");
        const std::lock_guard guard{libraries_lock};
        work(*static_cast<Library*>(handle));
    });
}

// `publish` gets the new event, and its full name.
template <typename Kind, typename Publish, typename... Arguments>
int create(papi_handle_t handle, const char* name, void** result, Publish publish,
           Arguments... arguments) {
    return in_library(handle, name, [&](Library& library) {
        Owned<Kind> event{new Kind{arguments...}};
        publish(*event, library.prefix + name);
        Event* created = (library.events[name] = std::move(event)).get();
        if (result != nullptr) *result = created;
    });
}

template <typename Kind>
Kind* event_at(void* handle) {
    auto* event = static_cast<Event*>(handle);
    return event != nullptr && typeid(*event) == typeid(Kind) ? static_cast<Kind*>(event) : nullptr;
}

template <typename Kind, typename Work>
int with(void* handle, Work work) {
    return guarded([&] {
        Kind* event = event_at<Kind>(handle);
        require(event != nullptr, "the handle is null, or is of another kind of event");
        work(*event);
    });
}

int register_counter(papi_handle_t library, const char* name, int mode, int type,
                     papi_sde_fptr_t function, void* data) {
    const auto publish = [=](Registered& event, const std::string& full) {
        event.publish_as(full, mode);
    };
    return create<Registered>(library, name, nullptr, publish, type, function, data);
}

template <typename Number>
int compare(const void* left, const void* right) {
    const Number first = *static_cast<const Number*>(left);
    const Number second = *static_cast<const Number*>(right);
    return int{first > second} - int{first < second};
}

std::string_view bytes_at(const void* element, std::size_t size) {
    require(element != nullptr, "the element is null");
    return {static_cast<const char*>(element), size};
}

}  // namespace
}  // namespace tallis::sde

using namespace tallis::sde;  // NOLINT(google-build-using-namespace): C names are global

TALLIS_GATE papi_handle_t papi_sde_init(const char* library_name) {
    Library* library = nullptr;
    guarded([&] {
        static auto& libraries = *new std::map<std::string, Library>;
        const std::lock_guard guard{libraries_lock};
        if (secure_getenv("PAPI_VERBOSE") != nullptr) _sde_be_verbose = 1;
        require(library_name != nullptr, "the library's name is null");
        library = &libraries.try_emplace(library_name, Library{std::string{library_name} + "::"})
                       .first->second;
    });
    return library;
}

TALLIS_GATE int papi_sde_shutdown(papi_handle_t library) {
    return in_library(library, "", [](Library& found) { found.events.clear(); });
}

TALLIS_GATE int papi_sde_register_counter(papi_handle_t library, const char* name, int mode,
                                          int type, void* variable) {
    return register_counter(library, name, mode, type, nullptr, variable);
}

TALLIS_GATE int papi_sde_register_counter_cb(papi_handle_t library, const char* name, int mode,
                                             int type, papi_sde_fptr_t read, void* argument) {
    return register_counter(library, name, mode, type, read, read != nullptr ? argument : nullptr);
}

TALLIS_GATE int papi_sde_unregister_counter(papi_handle_t library, const char* name) {
    return in_library(library, name, [=](Library& found) {
        require(found.events.erase(name) != 0, "the library has no event of that name");
    });
}

TALLIS_GATE int papi_sde_describe_counter(papi_handle_t library, const char* name,
                                          const char* description) {
    return in_library(library, name, [=](const Library& found) {
        require(tallis_export_describe(found.find(name).exported(), description) == TALLIS_OK,
                "the description is null");
    });
}

TALLIS_GATE int papi_sde_add_counter_to_group(papi_handle_t library, const char* name,
                                              const char* group_name, uint32_t combination) {
    static_assert(PAPI_SDE_MAX == TALLIS_COMBINE_MAX && PAPI_SDE_MIN == TALLIS_COMBINE_MIN);
    return in_library(library, name, [=](Library& found) {
        require(group_name != nullptr && combination <= PAPI_SDE_MIN,
                "the group lacks its name, or a known combination");
        const auto add_to = [&](Event& group) {
            group.add_member(found.prefix + group_name,
                             static_cast<tallis_combination>(combination), found.find(name));
        };
        if (found.events.contains(group_name)) {
            require(event_at<Group>(&found.find(group_name)) != nullptr, "that event is no group");
            return add_to(found.find(group_name));
        }
        Owned<> group{new Group};
        add_to(*group);
        found.events[group_name] = std::move(group);
    });
}

TALLIS_GATE int papi_sde_create_counter(papi_handle_t library, const char* name, int mode,
                                        void** counter) {
    return create<Counter>(library, name, counter, [=](Counter& event, const std::string& full) {
        event.publish(full, (mode & PAPI_SDE_INSTANT) != 0 ? unsigned{TALLIS_EXPORT_INSTANT} : 0);
    });
}

TALLIS_GATE int papi_sde_inc_counter(void* counter, long long increment) {
    const Counter* event = event_at<Counter>(counter);
    if (event == nullptr) return SDE_EINVAL;
    tallis_private_export_add(event->exported(), increment, __builtin_return_address(0));
    return SDE_OK;
}

TALLIS_GATE int papi_sde_reset_counter(void* counter) {
    return with<Counter>(counter, [](Counter& event) { tallis_export_set(event.exported(), 0); });
}

TALLIS_GATE void* papi_sde_get_counter_handle(papi_handle_t library, const char* name) {
    Event* event = nullptr;
    in_library(library, name, [&](const Library& found) { event = &found.find(name); });
    return event;
}

TALLIS_GATE int papi_sde_create_recorder(papi_handle_t library, const char* name, size_t value_size,
                                         int (*compare)(const void*, const void*),
                                         void** recorder) {
    const auto publish = [](Recorder& event, const std::string& full) { event.publish_as(full); };
    return create<Recorder>(library, name, recorder, publish, value_size, compare);
}

TALLIS_GATE int papi_sde_record(void* recorder, size_t value_size, const void* value) {
    return with<Recorder>(recorder, [=](Recorder& event) { event.record(value_size, value); });
}

TALLIS_GATE int papi_sde_reset_recorder(void* recorder) {
    return with<Recorder>(recorder, [](Recorder& event) { event.reset(); });
}

TALLIS_GATE int papi_sde_create_counting_set(papi_handle_t library, const char* name, void** set) {
    const auto publish = [](CountingSet& event, const std::string& full) {
        event.publish_as(full);
    };
    return create<CountingSet>(library, name, set, publish);
}

TALLIS_GATE int papi_sde_counting_set_insert(void* set, size_t element_size, size_t key_size,
                                             const void* element, uint32_t type_id) {
    return with<CountingSet>(set, [=](CountingSet& event) {
        event.insert(bytes_at(element, element_size), key_size, type_id);
    });
}

TALLIS_GATE int papi_sde_counting_set_remove(void* set, size_t key_size, const void* element,
                                             uint32_t type_id) {
    return with<CountingSet>(
        set, [=](CountingSet& event) { event.remove(bytes_at(element, key_size), type_id); });
}

int papi_sde_compare_long_long(const void* left, const void* right) {
    return compare<long long>(left, right);
}

int papi_sde_compare_int(const void* left, const void* right) {
    return compare<int>(left, right);
}

int papi_sde_compare_double(const void* left, const void* right) {
    return compare<double>(left, right);
}

int papi_sde_compare_float(const void* left, const void* right) {
    return compare<float>(left, right);
}
