#include "translator/system/sandbox.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <algorithm>
#include <span>

#include "translator/platform/program_memory.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"

// The linker defines these around the launcher's code.
// NOLINTNEXTLINE(modernize-avoid-c-arrays,readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];

namespace tallis::translator {
namespace {

constexpr std::uint32_t low_half = offsetof(seccomp_data, instruction_pointer);

constexpr sock_filter load(std::uint32_t offset) {
    return {BPF_LD | BPF_W | BPF_ABS, 0, 0, offset};
}
constexpr sock_filter skip(int test, std::uint64_t value, std::uint8_t if_so, std::uint8_t if_not) {
    return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), if_so, if_not,
            static_cast<std::uint32_t>(value)};
}
constexpr sock_filter answer(std::uint32_t action) {
    return {BPF_RET | BPF_K, 0, 0, action};
}

constexpr std::array strict_mode{load(offsetof(seccomp_data, nr)),
                                 skip(BPF_JEQ, SYS_read, 4, 0),
                                 skip(BPF_JEQ, SYS_write, 3, 0),
                                 skip(BPF_JEQ, SYS_exit, 2, 0),
                                 skip(BPF_JEQ, SYS_rt_sigreturn, 1, 0),
                                 answer(SECCOMP_RET_KILL_THREAD),
                                 answer(SECCOMP_RET_ALLOW)};

// Allows a call from the launcher's code, unless it is from where the program's calls are made.
std::array<sock_filter, 9> exemption() {
    const std::uint64_t begin = to_word(__ehdr_start);
    return {load(low_half + 4),
            skip(BPF_JEQ, begin >> 32U, 0, 6),
            load(low_half),
            skip(BPF_JGE, begin, 0, 4),
            skip(BPF_JGE, to_word(__etext), 3, 0),
            skip(BPF_JEQ, to_word(tallis_called), 2, 0),
            skip(BPF_JEQ, to_word(tallis_cloned), 1, 0),
            answer(SECCOMP_RET_ALLOW),
            sock_filter{BPF_LD | BPF_IMM, 0, 0, 0}};  // a filter starts with 0
}

bool is_strict(const SystemCall& call) {
    return call.number == SYS_prctl ? call.arguments[1] == SECCOMP_MODE_STRICT
                                    : call.arguments[0] == SECCOMP_SET_MODE_STRICT &&
                                          call.arguments[1] == 0 && call.arguments[2] == 0;
}

}  // namespace

bool installs_filter(const SystemCall& call) {
    if (call.number == SYS_prctl) return call.arguments[0] == PR_SET_SECCOMP;
    return call.number == SYS_seccomp &&
           (is_strict(call) || call.arguments[0] == SECCOMP_SET_MODE_FILTER);
}

long install_filter(SystemCall call) {
    process().code().areas().never_start_threads();
    process().reuse().forgo_saving();
    std::span<const sock_filter> rules = strict_mode;
    if (is_strict(call)) {
        kernel(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);  // it can no longer exec in any case
        call = {SYS_seccomp, {SECCOMP_SET_MODE_FILTER}};
    } else {
        const sock_fprog given =
            read_from_program<sock_fprog>(Address{call.arguments[2]}).value_or(sock_fprog{});
        rules = {given.filter, given.len};
    }
    const std::array prefix = exemption();
    std::array<sock_filter, BPF_MAXINSNS> combined;
    if (rules.empty() || rules.size() > combined.size() - prefix.size() ||
        !is_readable(address_of(rules.data()), rules.size_bytes())) {
        return tallis_program_call(call);
    }
    std::ranges::copy(rules, std::ranges::copy(prefix, combined.begin()).out);
    const sock_fprog whole{static_cast<unsigned short>(prefix.size() + rules.size()),
                           combined.data()};
    call.arguments[2] = to_word(&whole);
    return tallis_program_call(call);
}

}  // namespace tallis::translator
