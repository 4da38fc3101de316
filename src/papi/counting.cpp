// The calls that start, stop and read. They throw nothing and take no lock, so handlers may read.
#include <cstdint>

#include "papi/event_set.hpp"

namespace tallis::papi {
namespace {

static_assert(sizeof(long long) == sizeof(std::int64_t));

// Runs `work` on the core's set.
template <typename Work>
[[gnu::always_inline]] inline int on_set(int handle, Work work) {
    const EventSet* set = find_set(handle);
    if (set == nullptr) [[unlikely]]
        return failed(PAPI_ENOEVST);
    if (!set->has_component) [[unlikely]]
        return failed(PAPI_ENOCMP, no_component);
    const tallis_status status = work(set->core.get(), set->members.size());
    if (status == TALLIS_OK) [[likely]]
        return PAPI_OK;
    return failed(status == TALLIS_UNAVAILABLE ? PAPI_ECMP : code_for(status),
                  tallis_error(set->core.get()));
}

template <auto call>
[[gnu::always_inline]] inline int with_values(int handle, long long* values) {
    return on_set(handle, [=](tallis_set* set, std::size_t size) {
        return call(set, reinterpret_cast<std::int64_t*>(values), size);
    });
}

}  // namespace
}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_start(int set) {
    TALLIS_LIBRARY_CALL;
    const int result = on_set(set, [](tallis_set* core, std::size_t /*size*/) {
        if (tallis_is_running(core) == 0) tallis_reset(core);
        return tallis_start(core);
    });
    // A failed start spoils every later count until the core's set is stopped.
    if (result != PAPI_OK && result != PAPI_EISRUN && result != PAPI_ENOEVST) [[unlikely]]
        tallis_stop(find_set(set)->core.get());
    return result;
}

TALLIS_GATE int PAPI_stop(int set, long long* values) {
    TALLIS_LIBRARY_CALL;
    return on_set(set, [=](tallis_set* core, std::size_t size) {
        const tallis_status status = tallis_stop(core);
        if (status != TALLIS_OK || values == nullptr) return status;
        return tallis_read(core, reinterpret_cast<std::int64_t*>(values), size);
    });
}

TALLIS_GATE int PAPI_read(int set, long long* values) {
    TALLIS_LIBRARY_CALL;
    return with_values<tallis_read>(set, values);
}

TALLIS_GATE int PAPI_read_ts(int set, long long* values, long long* cycles) {
    TALLIS_LIBRARY_CALL;
    if (cycles == nullptr) return failed(PAPI_EINVAL);
    const int result = with_values<tallis_read>(set, values);
    *cycles = PAPI_get_real_cyc();
    return result;
}

TALLIS_GATE int PAPI_accum(int set, long long* values) {
    TALLIS_LIBRARY_CALL;
    return with_values<tallis_accumulate>(set, values);
}

TALLIS_GATE int PAPI_write(int set, long long* values) {
    TALLIS_LIBRARY_CALL;
    return with_values<tallis_write>(set, values);
}

TALLIS_GATE int PAPI_reset(int set) {
    TALLIS_LIBRARY_CALL;
    return on_set(set, [](tallis_set* core, std::size_t /*size*/) { return tallis_reset(core); });
}
