// What the hooks count, and where they put it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "io_hooks/platform.hpp"

namespace tallis::io_hooks {

enum class Family : std::uint8_t { read, write, receive, socket_read, socket_write, count };

enum class Field : std::uint8_t {
    calls,
    bytes,
    requested,
    ticks,
    short_calls,
    ends,
    errors,
    interrupted,
    would_block,
    unseen,  // times that bytes may have passed uncounted
    count,
};

constexpr std::size_t quantity_of(Family family, Field field) {
    return static_cast<std::size_t>(family) * static_cast<std::size_t>(Field::count) +
           static_cast<std::size_t>(field);
}

namespace quantity {
enum : std::size_t {
    opens = quantity_of(Family::count, Field::calls),
    open_errors,
    closes,  // of what a counted call opened
    seeks,
    seek_stride,
    seek_ticks,
    wait_ticks,
    lost_programs,  // executed without hooks
    own_reads,      // made for Tallis in a child
    own_bytes,
    count,
};
}  // namespace quantity

struct alignas(64) Counters {
    std::array<Word, quantity::count> totals{};
};

// What sets ask of the hooks, since all but counting costs time. Each has 16 bits, so that the
// wants of several sets can be added up, and taken away again.
namespace want {
inline constexpr Word counts = 1;
inline constexpr Word times = Word{1} << 16U;
inline constexpr Word sockets = Word{1} << 32U;
inline constexpr Word readiness = Word{1} << 48U;
}  // namespace want

constexpr bool includes(Word wants, Word one) {
    return (wants & one * 0xffff) != 0;
}

// For the sets that count one thread.
struct ThreadCounters {
    std::atomic<Word> wants = 0;
    Counters counters;
};

// For a set of wider scope. It is System V memory, which an exec can find again by its number and
// which takes none of the program's descriptors.
struct Board {
    static constexpr Word expected_magic = 0x7461'6c6c'6973'6901;

    Word magic = expected_magic;
    int identifier = 0;
    int creator = 0;
    std::atomic<std::uint32_t> period = 0;  // 0 while no set runs on it
    std::atomic<Word> wants = 0;
    std::array<Counters, 32> stripes;  // so that threads seldom share a cache line

    void add(std::size_t quantity, Word amount) {
        constexpr Word golden_ratio = 0x9e37'79b9'7f4a'7c15;
        Counters& stripe = stripes[thread_pointer() * golden_ratio >> 59U];
        __atomic_fetch_add(&stripe.totals[quantity], amount, __ATOMIC_RELAXED);
    }
};

inline constexpr std::size_t most_boards = 8;

// A thread counts on a board during one period, if the thread or its whole process belongs to that.
struct BoardSlot {
    std::atomic<Board*> board = nullptr;  // never unmapped, as a hook may be using it
    std::atomic<std::uint32_t> period_of_process = 0;
};
using Periods = std::array<std::uint32_t, most_boards>;

struct ThreadState {
    ThreadCounters* own = nullptr;
    Periods periods{};
};

struct State {
    // From the thread pointer to a ThreadState and to core::own_io_depth. Only the library has
    // them.
    Word thread_offset = 0;
    Word depth_offset = 0;

    std::atomic<std::uint32_t> epoch = 1;  // changes after calls have passed unseen
    std::atomic<std::uint32_t> slots_used = 0;
    std::array<BoardSlot, most_boards> slots;
};
extern State state;

inline ThreadState* thread_state() {
    return state.thread_offset != 0
               ? pointer_at<ThreadState>(thread_pointer() + state.thread_offset)
               : nullptr;
}

// The boards that the calling thread counts on.
struct Memberships {
    struct Member {
        Board* board;
        std::uint32_t period;
    };
    std::array<Member, most_boards> members;
    std::size_t size = 0;

    [[nodiscard]] const Member* begin() const { return members.data(); }
    [[nodiscard]] const Member* end() const { return members.data() + size; }

    void gather(const ThreadState* thread) {
        const std::size_t used = state.slots_used.load(std::memory_order_acquire);
        for (std::size_t index = 0; index < used; ++index) {
            const BoardSlot& slot = state.slots[index];
            Board* board = slot.board.load(std::memory_order_acquire);
            const std::uint32_t period = board->period.load(std::memory_order_acquire);
            if (period != 0 && (slot.period_of_process.load(std::memory_order_relaxed) == period ||
                                (thread != nullptr && thread->periods[index] == period)))
                members[size++] = {board, period};
        }
    }
    void add(std::size_t quantity, Word amount) const {
        for (const Member& member : *this) member.board->add(quantity, amount);
    }
};

}  // namespace tallis::io_hooks

// While it is 0, each hook is one comparison and a jump.
extern "C" __attribute__((visibility("hidden"))) std::atomic<int> tallis_io_users;
