// Adds one call to the counters of every set that covers the calling thread.
#pragma once

#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <ctime>

#include "io_hooks/counters.hpp"

namespace tallis::io_hooks {

// What came of one call that reads or writes.
struct Transfer {
    Word bytes = 0;
    Word requested = 0;
    int error = 0;
    bool at_end = false;
    bool is_short = false;

    static Transfer of(Word bytes, Word requested) {
        return {bytes, requested, 0, false, bytes != 0 && bytes < requested};
    }
};

// One end of a transfer, as it was before the call.
struct Channel {
    Family family;
    bool is_socket = false;
    bool was_unready = false;
};

class Meter {
public:
    Meter() {
        const ThreadState* thread = thread_state();
        if (thread != nullptr) {
            if (*pointer_at<unsigned>(thread_pointer() + state.depth_offset) != 0) return;
            if (thread->own != nullptr) wants_ = thread->own->wants.load(std::memory_order_relaxed);
            if (wants_ != 0) own_ = &thread->own->counters;
        }
        boards_.gather(thread);
        for (const auto& member : boards_)
            wants_ |= member.board->wants.load(std::memory_order_relaxed);
    }

    [[nodiscard]] bool is_on() const { return wants_ != 0; }

    // Each question costs a system call, so it is asked only for a set that has the event.
    [[nodiscard]] Channel channel(Family family, int descriptor, bool may_wait) const {
        Channel channel{family};
        if (includes(wants_, want::sockets) && family != Family::receive) {
            struct stat status;
            channel.is_socket =
                system_call(SYS_fstat, descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
        }
        if (includes(wants_, want::readiness) && may_wait && descriptor >= 0) {
            pollfd wanted{descriptor, family == Family::write ? short{POLLOUT} : short{POLLIN}, 0};
            timespec no_wait{};
            channel.was_unready = system_call(SYS_ppoll, &wanted, 1, &no_wait) == 0;
        }
        return channel;
    }

    void start_clock() {
        if (includes(wants_, want::times)) ticks_ = ticks();
    }
    void stop_clock() {
        if (!includes(wants_, want::times)) return;
        const Word now = ticks();
        ticks_ = now > ticks_ ? now - ticks_ : 0;  // another core's clock may be behind
    }
    [[nodiscard]] Word elapsed() const { return ticks_; }

    void add(std::size_t quantity, Word amount = 1) const {
        if (own_ != nullptr) add_in_thread(own_->totals[quantity], amount);
        if (boards_.size != 0 && amount != 0) add_to_boards(quantity, amount);
    }
    void add(const Channel& channel, Field field, Word amount = 1) const {
        add(quantity_of(channel.family, field), amount);
        if (!channel.is_socket) return;
        add(quantity_of(channel.family == Family::read ? Family::socket_read : Family::socket_write,
                        field),
            amount);
    }
    void record(const Channel& channel, const Transfer& transfer) const;

    // OPEN_FDS follows only the descriptors that a counted call opened.
    void record_open(int descriptor) const;
    void record_close(int descriptor) const;
    void record_seek(long offset) const {
        add(quantity::seeks);
        add(quantity::seek_stride, offset < 0 ? -word_of(offset) : word_of(offset));
        add(quantity::seek_ticks, ticks_);
    }

private:
    void add_to_boards(std::size_t quantity, Word amount) const;

    Word wants_ = 0;
    Word ticks_ = 0;
    Counters* own_ = nullptr;
    Memberships boards_;
};

}  // namespace tallis::io_hooks
