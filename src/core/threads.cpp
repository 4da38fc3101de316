#include "core/threads.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

namespace tallis::core {

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadSerial own_serial{};

namespace {

constinit std::atomic<std::uint64_t> last_serial{0};

void note_fork() {
    own_serial = ThreadSerial::none;
    ++forks;
}

}  // namespace

void watch_forks() noexcept {
    pthread_atfork(nullptr, nullptr, note_fork);
}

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

}  // namespace tallis::core
