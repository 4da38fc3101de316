#include "translator/system/resumption.hpp"

#include <sys/socket.h>
#include <sys/uio.h>

#include <ctime>
#include <span>

#include "translator/runtime/stubs.hpp"
#include "translator/system/system_calls.hpp"

namespace tallis::translator {
namespace {

// For these the kernel has kept the time that is left. No sigreturn has made it forget.
bool keeps_remaining_time(const SystemCall& call) {
    return call.number == SYS_nanosleep || call.number == SYS_poll ||
           (call.number == SYS_clock_nanosleep && (call.arguments[1] & TIMER_ABSTIME) == 0) ||
           (call.number == SYS_futex && call.arguments[3] != 0);
}

// The kernel has just read these, so they are readable.
long finish_transfer(const SystemCall& call, std::uint64_t done) {
    const auto& arguments = call.arguments;
    const iovec whole{pointer_to(Address{arguments[1]}), arguments[2]};
    std::span pieces{&whole, 1};
    SystemCall rest = call;
    if (call.number == SYS_writev) {
        pieces = {pointer_to<iovec>(Address{arguments[1]}), arguments[2]};
        rest.number = SYS_write;
    } else if (call.number == SYS_sendmsg) {
        const auto& message = *pointer_to<msghdr>(Address{arguments[1]});
        pieces = {message.msg_iov, message.msg_iovlen};
        rest = {SYS_sendto, {arguments[0], 0, 0, arguments[2]}};
    }
    std::uint64_t end = 0;
    for (const iovec& piece : pieces) {
        end += piece.iov_len;
        if (done >= end) continue;
        rest.arguments[2] = end - done;
        rest.arguments[1] = to_word(piece.iov_base) + piece.iov_len - rest.arguments[2];
        done += to_word(std::max(tallis_program_call(rest), 0L));
        if (done != end) break;
    }
    return static_cast<long>(done);
}

}  // namespace

bool returns_partial_transfer(const SystemCall& call) {
    switch (call.number) {
        case SYS_write:
        case SYS_writev:
        case SYS_sendto:
        case SYS_sendmsg: return true;
        case SYS_recvfrom: return (call.arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
        default: return false;
    }
}

void resume_system_call(Thread& thread, long number) {
    Context& context = thread.context;
    SystemCall call = call_in(context);
    call.number = number;
    if (const std::uint64_t done = context[Register::rax]; !failed(static_cast<long>(done))) {
        context[Register::rax] = to_word(finish_transfer(call, done));
        return;
    }
    context.pc = context.pc - system_call_size;
    context[Register::rax] = to_word(number);
    if (keeps_remaining_time(call)) call.number = SYS_restart_syscall;
    try_system_call(thread, call);
}

}  // namespace tallis::translator
