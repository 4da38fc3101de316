#include "io_hooks/meter.hpp"

constinit std::atomic<int> tallis_io_users = 0;

namespace tallis::io_hooks {

constinit State state;

namespace {

// For each descriptor, who opened it. A forked child closes its copies, which nobody opened.
constinit std::array<Word, std::size_t{1} << 16U> openers{};

Word this_opener() {
    return Word{state.epoch.load(std::memory_order_relaxed)} << 32U |
           word_of(system_call(SYS_getpid));
}

}  // namespace

TALLIS_UNCOUNTED void Meter::add_to_boards(std::size_t quantity, Word amount) const {
    boards_.add(quantity, amount);
}

TALLIS_UNCOUNTED void Meter::record(const Channel& channel, const Transfer& transfer) const {
    add(channel, Field::calls);
    add(channel, Field::bytes, transfer.bytes);
    add(channel, Field::requested, transfer.requested);
    add(channel, Field::ticks, ticks_);
    if (transfer.is_short) add(channel, Field::short_calls);
    if (transfer.at_end) add(channel, Field::ends);
    if (transfer.error != 0) add(channel, Field::errors);
    if (transfer.error == EINTR) add(channel, Field::interrupted);
    // A descriptor that is not open that way is never ready either.
    if (transfer.error == EAGAIN || (channel.was_unready && transfer.error != EBADF))
        add(channel, Field::would_block);
}

TALLIS_UNCOUNTED void Meter::record_open(int descriptor) const {
    add(quantity::opens);
    if (descriptor < 0) add(quantity::open_errors);
    if (word_of(descriptor) < openers.size())
        openers[word_of(descriptor)] = is_on() ? this_opener() : 0;
}

TALLIS_UNCOUNTED void Meter::record_close(int descriptor) const {
    if (descriptor < 0) return;
    if (word_of(descriptor) < openers.size()) {
        Word& opener = openers[word_of(descriptor)];
        if (opener == 0 || opener != this_opener()) return;
        opener = 0;
    }
    add(quantity::closes);
}

}  // namespace tallis::io_hooks
