// PAPI's C++11 interface for software-defined events: classes over the calls of sde_lib.h.
#pragma once

#include <exception>
#include <type_traits>

#include "sde_lib.h"

namespace papi_sde {

// It is a handle: the library's events outlive it.
class PapiSde {
    // What the three kinds of created event share. A constructor that fails throws std::exception.
    class Created {
    protected:
        void require(int result) const {
            if (result != SDE_OK) throw std::exception();
        }
        void* handle_ = nullptr;
    };

public:
    class CreatedCounter : Created {
    public:
        CreatedCounter(papi_handle_t library, const char* name, int mode) {
            require(papi_sde_create_counter(library, name, mode, &handle_));
        }
        template <typename Number>
        int increment(const Number& amount) {
            return papi_sde_inc_counter(handle_, static_cast<long long>(amount));
        }
        int reset() { return papi_sde_reset_counter(handle_); }
    };

    class Recorder : Created {
    public:
        Recorder(papi_handle_t library, const char* name, size_t value_size,
                 int (*compare)(const void*, const void*)) {
            require(papi_sde_create_recorder(library, name, value_size, compare, &handle_));
        }
        template <typename Value>
        int record(const Value& value) {
            return papi_sde_record(handle_, sizeof value, &value);
        }
        int reset() { return papi_sde_reset_recorder(handle_); }
    };

    class CountingSet : Created {
    public:
        CountingSet(papi_handle_t library, const char* name) {
            require(papi_sde_create_counting_set(library, name, &handle_));
        }
        template <typename Element>
        int insert(size_t key_size, const Element& element, uint32_t type_id) {
            return papi_sde_counting_set_insert(handle_, sizeof element, key_size, &element,
                                                type_id);
        }
        template <typename Element>
        int insert(const Element& element, uint32_t type_id) {
            return insert(sizeof element, element, type_id);
        }
        template <typename Element>
        int remove(size_t key_size, const Element& element, uint32_t type_id) {
            return papi_sde_counting_set_remove(handle_, key_size, &element, type_id);
        }
    };

    PapiSde(const char* library_name) : library_(papi_sde_init(library_name)) {}

    template <typename Number>
    int register_counter(const char* name, int mode, Number& variable) {
        return papi_sde_register_counter(library_, name, mode, type_of<Number>(), &variable);
    }
    // The function must return a long long.
    template <typename Number, typename Argument>
    int register_counter_cb(const char* name, int mode, Number (*read)(Argument*),
                            Argument& argument) {
        const int type = std::is_same<Number, long long>::value ? PAPI_SDE_long_long : -1;
        const auto untyped = reinterpret_cast<papi_sde_fptr_t>(reinterpret_cast<void (*)()>(read));
        return papi_sde_register_counter_cb(library_, name, mode, type, untyped, &argument);
    }
    int unregister_counter(const char* name) { return papi_sde_unregister_counter(library_, name); }
    int describe_counter(const char* name, const char* description) {
        return papi_sde_describe_counter(library_, name, description);
    }
    int add_counter_to_group(const char* name, const char* group_name, uint32_t combination) {
        return papi_sde_add_counter_to_group(library_, name, group_name, combination);
    }

    // Each gives a new object, or null.
    CreatedCounter* create_counter(const char* name, int mode) {
        return create<CreatedCounter>(name, mode);
    }
    Recorder* create_recorder(const char* name, size_t value_size,
                              int (*compare)(const void*, const void*)) {
        return create<Recorder>(name, value_size, compare);
    }
    CountingSet* create_counting_set(const char* name) { return create<CountingSet>(name); }

private:
    template <typename Number>
    static int type_of() {
        if (std::is_same<Number, double>::value) return PAPI_SDE_double;
        if (std::is_same<Number, float>::value) return PAPI_SDE_float;
        if (!std::is_integral<Number>::value) return -1;
        if (sizeof(Number) == sizeof(long long)) return PAPI_SDE_long_long;
        return std::is_same<Number, int>::value ? PAPI_SDE_int : -1;
    }

    template <typename Event, typename... Arguments>
    Event* create(Arguments... arguments) try {
        return new Event(library_, arguments...);
    } catch (const std::exception&) {
        return nullptr;
    }

    papi_handle_t library_;
};

template <typename Number>
PapiSde::CreatedCounter& operator+=(PapiSde::CreatedCounter& counter, Number amount) {
    counter.increment(amount);
    return counter;
}
inline PapiSde::CreatedCounter& operator++(PapiSde::CreatedCounter& counter) {
    return counter += 1;
}
inline PapiSde::CreatedCounter& operator--(PapiSde::CreatedCounter& counter) {
    return counter += -1;
}

}  // namespace papi_sde
