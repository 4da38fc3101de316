// The signal that makes a thread leave the code cache, or join in counting.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

#include "translator/platform/kernel.hpp"

namespace tallis::translator {

// glibc keeps this one for itself, so no thread can block it through libc. Ours carry a mark, and
// glibc's own still reach glibc.
inline constexpr int poke_signal = 33;
inline constexpr int poke_mark = 0x7a11'15;
// Between the threads of one process. A program that counts regions may itself be a counted
// command, whose translator must pass the regions' pokes on.
inline constinit int inner_poke_mark = poke_mark;

inline bool is_poke(const siginfo_t& info) {
    return info.si_signo == poke_signal && info.si_code == SI_QUEUE &&
           (info.si_errno == poke_mark || info.si_errno == inner_poke_mark);
}

inline long send_signal(int process, int thread, const siginfo_t& info) {
    return kernel(SYS_rt_tgsigqueueinfo, process, thread, info.si_signo, &info);
}

inline void send_to_self(const siginfo_t& info) {
    send_signal(own_process_id(), own_thread_id(), info);
}

inline long poke(int process, int thread) {
    siginfo_t info{};
    info.si_signo = poke_signal;
    info.si_code = SI_QUEUE;
    info.si_errno = process == own_process_id() ? inner_poke_mark : poke_mark;
    return send_signal(process, thread, info);
}

// Keeps a poke that was meant for a thread in the cache from cutting its next system call short.
class PokeGuard {
public:
    // Pokes if `is_wanted()`, which the thread makes false before it calls wait_for_pokes.
    template <typename Condition>
    long poke_if(Condition is_wanted, int process, int thread) {
        ++begun_;
        const long result = is_wanted() ? poke(process, thread) : 0;
        ++ended_;
        return result;
    }

    // Each wait is a system call, on whose return the poke arrives.
    void wait_for_pokes(std::uint16_t& seen) {
        std::atomic_thread_fence(std::memory_order_seq_cst);
        if (begun_ == seen) return;
        seen = begun_;
        Patience patience{100};
        bool has_ended = false;
        do {
            has_ended = ended_ == begun_;
        } while (patience.wait() && !has_ended);
        if (!has_ended) ended_ = begun_.load();  // the sender was killed
    }

private:
    std::atomic<std::uint16_t> begun_{};
    std::atomic<std::uint16_t> ended_{};
};

}  // namespace tallis::translator
