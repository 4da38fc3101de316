#include "core/threads.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

namespace tallis::core {

// Records are reused and never freed, so a set may outlive its thread and no reader needs a lock.
struct alignas(64) Territory::Record {
    // Each holds the claims ever made in its high half and the open ones in its low half, so that
    // one atomic addition keeps both.
    std::atomic<std::uint64_t> hardware{0};
    std::atomic<std::uint64_t> exact{0};
    std::atomic<bool> owned{true};
    Record* next = nullptr;

    std::atomic<std::uint64_t>& claims(Method method) {
        return method == Method::exact ? exact : hardware;
    }
    std::uint32_t open_claims(Method method) { return static_cast<std::uint32_t>(claims(method)); }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadSerial own_serial{};

namespace {

using Record = Territory::Record;
constexpr unsigned half = 32;

constinit Record all_threads;
constinit std::atomic<Record*> records{&all_threads};
constinit std::atomic<std::uint64_t> last_serial{0};
constinit std::atomic<std::uint32_t> forks{0};

[[gnu::tls_model("initial-exec")]] constinit thread_local Record* own_record = nullptr;

void note_fork() {
    own_serial = ThreadSerial::none;
    ++forks;
}

void give_back(void* record) {
    own_record = nullptr;
    static_cast<Record*>(record)->owned = false;
}

Record* take_record() {
    for (Record* record = records; record != nullptr; record = record->next) {
        if (record->owned || record->owned.exchange(true)) continue;
        if (record->open_claims(Method::exact) + record->open_claims(Method::hardware) == 0)
            return record;
        record->owned = false;
    }
    auto* record = new Record{.next = records};
    while (!records.compare_exchange_weak(record->next, record)) {
    }
    return record;
}

Record* adopt_thread() {
    static const pthread_key_t exit_hook = [] {
        pthread_atfork(nullptr, nullptr, note_fork);
        pthread_key_t key{};
        if (pthread_key_create(&key, give_back) != 0)
            throw Error{Status::system, "the program has used up all its thread-specific keys"};
        return key;
    }();
    own_record = take_record();
    pthread_setspecific(exit_hook, own_record);
    return own_record;
}

}  // namespace

ThreadSerial this_thread() noexcept {
    if (own_serial == ThreadSerial::none) own_serial = ThreadSerial{++last_serial};
    return own_serial;
}

bool has_children() noexcept {
    siginfo_t child{};
    // Not waitid(), which is a cancellation point.
    return syscall(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL, nullptr) ==
           0;
}

ForkGeneration fork_generation() noexcept {
    return ForkGeneration{forks.load(std::memory_order_relaxed)};
}

Territory::Territory(Scope scope) : record_{own_record != nullptr ? own_record : adopt_thread()} {
    if (scope != Scope::thread) record_ = &all_threads;
}

template <typename Field>
std::uint64_t Territory::sum(Field field) const noexcept {
    if (record_ != &all_threads) return std::uint64_t{field(*record_)} + field(all_threads);
    std::uint64_t total = 0;
    for (Record* record = records; record != nullptr; record = record->next)
        total += field(*record);
    return total;
}

bool Territory::uses(Method method) const noexcept {
    return sum([method](Record& record) { return record.open_claims(method); }) != 0;
}

bool Territory::claim(Method method) const noexcept {
    // Claiming before looking means that of two rivals, at least one sees the other.
    record_->claims(method) += (std::uint64_t{1} << half) + 1;
    if (!uses(method == Method::exact ? Method::hardware : Method::exact)) return true;
    release(method);
    return false;
}

void Territory::release(Method method) const noexcept {
    --record_->claims(method);
}

std::uint64_t Territory::translations_begun() const noexcept {
    return sum([](Record& record) { return record.exact >> half; });
}

}  // namespace tallis::core
