// Thread ids, thread-specific data and the program's locks. Counting needs none of them.
#include "papi/threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>

#include "papi/library.hpp"

namespace tallis::papi {
namespace {

struct Thread {
    std::atomic<bool> registered{false};
    std::array<std::atomic<void*>, PAPI_NUM_TLS> data{};
};

// A record outlives its thread, whose data a profiler collects at the end.
using Threads = std::map<unsigned long, Thread>;

constinit std::atomic<unsigned long (*)()> identify_thread{nullptr};
constinit std::atomic<unsigned> epoch{1};  // a change makes each thread look itself up again
constinit std::array<std::mutex, PAPI_NUM_LOCK> locks{};

constinit thread_local Thread* own_record = nullptr;
constinit thread_local unsigned own_epoch = 0;

unsigned long own_id() {
    const auto identify = identify_thread.load();
    return identify != nullptr ? identify() : static_cast<unsigned long>(gettid());
}

// Takes no lock after a thread's first call, so that a handler can find its data.
Thread& this_thread() {
    require_initialized();
    if (own_epoch != epoch) {
        const unsigned long id = own_id();
        const auto lock = lock_tables();
        own_record = &the<Threads>()[id];
        own_epoch = epoch;
    }
    own_record->registered = true;
    return *own_record;
}

std::size_t slot_of(int tag) {
    require(tag >= 0 && tag < PAPI_NUM_TLS, PAPI_EINVAL);
    return static_cast<std::size_t>(tag);
}

// With neither array, it only counts.
void list_threads(PAPI_all_thr_spec_t& list, std::size_t slot) {
    require_initialized();
    const bool fills = list.id != nullptr || list.data != nullptr;
    require(!fills || list.num > 0, PAPI_EINVAL);
    const auto lock = lock_tables();
    int count = 0;
    for (const auto& [id, thread] : the<Threads>()) {
        if (fills && count == list.num) break;
        if (!thread.registered) continue;
        if (list.id != nullptr) list.id[count] = id;
        if (list.data != nullptr) list.data[count] = thread.data[slot];
        ++count;
    }
    list.num = count;
}

std::mutex& lock_with(int number) {
    require(number >= 0 && number < PAPI_NUM_LOCK, PAPI_EINVAL);
    return locks[static_cast<std::size_t>(number)];
}

}  // namespace

bool identifies_threads() {
    return identify_thread != nullptr;
}

void register_this_thread() {
    this_thread();
}

void forget_threads() {
    const auto lock = lock_tables();
    ++epoch;
    identify_thread = nullptr;
    the<Threads>().clear();
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_thread_init(unsigned long (*identify)()) {
    return guarded([=] {
        require(identify != nullptr, PAPI_EINVAL);
        if (identify_thread == identify) return;
        // The caller keeps its data under its new id.
        Thread& before = this_thread();
        before.registered = false;
        identify_thread = identify;
        ++epoch;
        Thread& after = this_thread();
        for (std::size_t slot = 0; slot < after.data.size(); ++slot)
            after.data[slot] = before.data[slot].exchange(nullptr);
    });
}

TALLIS_GATE unsigned long PAPI_thread_id() {
    return identifies_threads() ? own_id() : static_cast<unsigned long>(PAPI_EMISC);
}

TALLIS_GATE int PAPI_register_thread() {
    return guarded(register_this_thread);
}

TALLIS_GATE int PAPI_unregister_thread() {
    return guarded([] {
        Thread& thread = this_thread();
        std::fill(thread.data.begin(), thread.data.end(), nullptr);
        thread.registered = false;
    });
}

TALLIS_GATE int PAPI_list_threads(unsigned long* ids, int* count) {
    return guarded([=] {
        require(count != nullptr, PAPI_EINVAL);
        PAPI_all_thr_spec_t list{.num = *count};
        list.id = ids;
        list_threads(list, 0);
        *count = list.num;
    });
}

TALLIS_GATE int PAPI_get_thr_specific(int tag, void** data) {
    return guarded([=] {
        require(data != nullptr, PAPI_EINVAL);
        const std::size_t slot = slot_of(tag & ~PAPI_TLS_ALL_THREADS);
        if ((tag & PAPI_TLS_ALL_THREADS) != 0)
            list_threads(*reinterpret_cast<PAPI_all_thr_spec_t*>(data), slot);
        else
            *data = this_thread().data[slot];
    });
}

TALLIS_GATE int PAPI_set_thr_specific(int tag, void* data) {
    return guarded([=] { this_thread().data[slot_of(tag)] = data; });
}

TALLIS_GATE int PAPI_lock(int lock) {
    return guarded([=] { lock_with(lock).lock(); });
}

TALLIS_GATE int PAPI_unlock(int lock) {
    return guarded([=] { lock_with(lock).unlock(); });
}
