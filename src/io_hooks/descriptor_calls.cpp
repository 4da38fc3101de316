// Counts the calls that take a descriptor.
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <span>

#include "io_hooks/call.hpp"
#include "io_hooks/meter.hpp"

namespace tallis::io_hooks {
namespace {

long timed(const Call& call, Meter& meter, std::size_t stack_words = 0) {
    meter.start_clock();
    const long result = call.forward(stack_words);
    meter.stop_clock();
    return result;
}

Word size_of(const iovec* vector, std::size_t length) {
    Word size = 0;
    for (const iovec& part : std::span{vector, length}) size += part.iov_len;
    return size;
}

Transfer transfer_of(long result, Word requested) {
    if (result < 0) return {.requested = requested, .error = program_errno()};
    // With MSG_TRUNC, the result is the datagram's size.
    Transfer transfer = Transfer::of(std::min(word_of(result), requested), requested);
    transfer.at_end = result == 0;
    return transfer;
}

// After any other error, the kernel may not have found the program's pointers good.
bool vectors_are_good(long result) {
    return result >= 0 || program_errno() == EAGAIN || program_errno() == EINTR;
}

Transfer transfer_of_messages(const Call& call, int result) {
    // The kernel has looked at those that it handled, or else at the first.
    const std::size_t seen = result > 0 ? word_of(result) : result < 0 && vectors_are_good(result);
    long bytes = std::min(result, 0);
    Word requested = 0;
    for (const mmsghdr& message : std::span{call.pointer<const mmsghdr>(1), seen}) {
        const Word size = size_of(message.msg_hdr.msg_iov, message.msg_hdr.msg_iovlen);
        requested += size;
        if (result > 0) bytes += static_cast<long>(std::min<Word>(message.msg_len, size));
    }
    Transfer transfer = transfer_of(bytes, requested);
    transfer.is_short = transfer.is_short || (result > 0 && result < call.integer(2));
    return transfer;
}

Transfer transfer_of(const Call& call, long result) {
    switch (call.function().action) {
        case Action::read_vector:
        case Action::write_vector:
            return transfer_of(result, vectors_are_good(result) ? size_of(call.pointer<iovec>(1),
                                                                          word_of(call.integer(2)))
                                                                : 0);
        case Action::receive_message:
        case Action::send_message: {
            const auto* message = call.pointer<const msghdr>(1);
            return transfer_of(result, vectors_are_good(result)
                                           ? size_of(message->msg_iov, message->msg_iovlen)
                                           : 0);
        }
        case Action::receive_messages:
        case Action::send_messages: return transfer_of_messages(call, static_cast<int>(result));
        default: return transfer_of(result, call.argument(2));
    }
}

long count_transfer(const Call& call, Meter& meter, Family family) {
    const Channel channel = meter.channel(family, call.integer(0), true);
    // __recvfrom_chk has seven arguments.
    const long result = timed(call, meter, family == Family::receive ? 1 : 0);
    Transfer transfer = transfer_of(call, result);
    // A later call will receive the same bytes.
    if (family == Family::receive && (call.integer(call.function().detail) & MSG_PEEK) != 0)
        transfer.bytes = 0;
    meter.record(channel, transfer);
    return result;
}

// The kernel moves the bytes itself, which is one read and one write.
long count_copy(const Call& call, Meter& meter, int from, int to, int size) {
    const Channel source = meter.channel(Family::read, call.integer(from), true);
    const Channel sink = meter.channel(Family::write, call.integer(to), true);
    const long result = timed(call, meter);
    const Transfer transfer = transfer_of(result, call.argument(size));
    meter.record(source, transfer);
    meter.record(sink, transfer);
    return result;
}

long count_print(const Call& call, Meter& meter) {
    const Channel channel = meter.channel(Family::write, call.integer(0), true);
    meter.start_clock();
    const auto result = static_cast<int>(call.forward_formatted<char>());
    meter.stop_clock();
    meter.record(channel, transfer_of(result, word_of(std::max(result, 0))));
    return result;
}

}  // namespace

TALLIS_UNCOUNTED long on_descriptor_call(const Call& call) {
    Meter meter;
    long result = 0;
    switch (call.function().action) {
        case Action::read:
        case Action::read_vector: return count_transfer(call, meter, Family::read);
        case Action::receive:
        case Action::receive_message:
        case Action::receive_messages: return count_transfer(call, meter, Family::receive);
        case Action::print_to_descriptor: return count_print(call, meter);
        case Action::send_file: return count_copy(call, meter, 1, 0, 3);
        case Action::splice: return count_copy(call, meter, 0, 2, 4);
        case Action::open:
            result = call.forward();
            meter.record_open(static_cast<int>(result));
            return result;
        case Action::close:
            // First, since afterwards the number may be another thread's.
            meter.record_close(call.integer(0));
            return call.forward();
        case Action::seek:
            result = timed(call, meter);
            meter.record_seek(static_cast<long>(call.argument(1)));
            return result;
        case Action::wait:
            result = timed(call, meter);
            meter.add(quantity::wait_ticks, meter.elapsed());
            return result;
        default: return count_transfer(call, meter, Family::write);
    }
}

}  // namespace tallis::io_hooks
