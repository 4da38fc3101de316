// The C functions that start, stop and read sets.
#include "api/handle.hpp"
#include "api/snapshot.hpp"

using tallis::api::guarded;
using tallis::api::Snapshot;
using tallis::api::without_memory;
using tallis::core::Reason;

namespace {

// Runs `work` on the caller's values. It returns why a count is incomplete, or null.
template <typename Number, typename Work>
tallis_status with_values(tallis_set* set, Number* values, size_t count, Work work) {
    return guarded(set, [=] {
        const size_t size = set->events.size();
        if (count < size || (values == nullptr && size != 0))
            return set->fail(TALLIS_INVALID, {"too few values", "give one for each event"});
        const Reason* missed = work(std::span{values, size});
        return missed != nullptr ? set->fail(TALLIS_INCOMPLETE, *missed) : TALLIS_OK;
    });
}

// Out of line, so that a fast read pays nothing for its frame.
[[gnu::noinline]] tallis_status read_in_full(tallis_set* set, int64_t* values, size_t count) {
    return with_values(set, values, count, [=](auto span) { return set->events.read(span); });
}

constexpr tallis_snapshot without_set{0, nullptr, TALLIS_INVALID, "the set is null"};

}  // namespace

TALLIS_GATE tallis_status tallis_prepare(tallis_set* set) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [=] { set->events.prepare(); });
}

TALLIS_GATE tallis_status tallis_start(tallis_set* set) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [=] { set->events.start(); });
}

TALLIS_GATE tallis_status tallis_stop(tallis_set* set) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [=] {
        const bool was_running = set->events.running();
        set->events.stop();
        if (was_running) return TALLIS_OK;
        return set->fail(TALLIS_NOT_RUNNING, {"the set is not running", "start it first"});
    });
}

TALLIS_GATE int tallis_is_running(const tallis_set* set) {
    return set != nullptr && set->events.running();
}

TALLIS_GATE tallis_status tallis_read(tallis_set* set, int64_t* values, size_t count) {
    TALLIS_LIBRARY_CALL;
    if (set != nullptr && values != nullptr && set->events.read_fast({values, count}))
        return TALLIS_OK;
    return read_in_full(set, values, count);
}

TALLIS_GATE tallis_status tallis_accumulate(tallis_set* set, int64_t* values, size_t count) {
    TALLIS_LIBRARY_CALL;
    return with_values(set, values, count, [=](auto span) { return set->events.accumulate(span); });
}

TALLIS_GATE tallis_status tallis_write(tallis_set* set, const int64_t* values, size_t count) {
    TALLIS_LIBRARY_CALL;
    return with_values(set, values, count, [=](auto span) {
        set->events.write(span);
        return nullptr;
    });
}

TALLIS_GATE tallis_status tallis_reset(tallis_set* set) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [=] { set->events.reset(); });
}

TALLIS_GATE const tallis_snapshot* tallis_take_snapshot(tallis_set* set) {
    TALLIS_LIBRARY_CALL;
    const tallis_snapshot* snapshot = set != nullptr ? &without_memory : &without_set;
    guarded(set, [&] { snapshot = new Snapshot{set->events.results()}; });
    return snapshot;
}

TALLIS_GATE void tallis_free_snapshot(const tallis_snapshot* snapshot) {
    const tallis::api::KeepErrno keep;
    if (snapshot != &without_set && snapshot != &without_memory)
        delete static_cast<const Snapshot*>(snapshot);
}
