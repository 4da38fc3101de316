#include "core/territory.hpp"

#include <pthread.h>
#include <unistd.h>

#include "core/fence.hpp"
#include "core/threads.hpp"

namespace tallis::core {

constinit Territory::Record Territory::all_threads;
constinit std::atomic<Territory::Record*> Territory::records{&all_threads};
[[gnu::tls_model("initial-exec")]] constinit thread_local Territory::Record* Territory::own_record =
    nullptr;

void Territory::give_back(void* record) {
    own_record = nullptr;
    static_cast<Record*>(record)->owned = false;
}

Territory::Record* Territory::take_record() {
    for (Record* record = records; record != nullptr; record = record->next) {
        if (record->owned || record->owned.exchange(true)) continue;
        if (record->exact.open() + record->hardware.open() == 0) return record;
        record->owned = false;
    }
    auto* record = new Record{.next = records};
    while (!records.compare_exchange_weak(record->next, record)) {
    }
    return record;
}

Territory::Record* Territory::adopt_thread() {
    static const pthread_key_t exit_hook = [] {
        watch_forks();
        pthread_key_t key{};
        if (pthread_key_create(&key, give_back) != 0)
            throw Error{Status::system, "the program has used up all its thread-specific keys"};
        return key;
    }();
    own_record = take_record();
    pthread_setspecific(exit_hook, own_record);
    return own_record;
}

void Territory::fence_threads_that_know(Method rival) noexcept {
    for (Record* record = records; record != &all_threads; record = record->next) {
        if (record == own_record || record->claims(rival).ever_made() == 0) continue;
        fence_other_threads([](auto... words) { return syscall(words...); });
        return;
    }
}

}  // namespace tallis::core
