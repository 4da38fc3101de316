// The signal that makes a thread leave the code cache, or join in counting.
#pragma once

#include <csignal>

#include "translator/platform/kernel.hpp"

namespace tallis::translator {

// glibc keeps this one for itself, so no thread can block it through libc. Ours carry a mark, and
// glibc's own still reach glibc.
inline constexpr int poke_signal = 33;
inline constexpr int poke_mark = 0x7a11'15;

inline bool is_poke(const siginfo_t& info) {
    return info.si_signo == poke_signal && info.si_code == SI_QUEUE && info.si_errno == poke_mark;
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
    info.si_errno = poke_mark;
    return send_signal(process, thread, info);
}

}  // namespace tallis::translator
