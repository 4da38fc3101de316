#include "sources/appio/subscription.hpp"

#include <pthread.h>
#include <sys/shm.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <system_error>

namespace tallis::sources::appio {
namespace {

using io_hooks::Board;
using io_hooks::state;
using SharedCounters = std::shared_ptr<io_hooks::ThreadCounters>;

constinit std::mutex slots_lock;
constinit std::uint32_t last_period = 0;

SharedCounters counters_of_this_thread() {
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        const auto release = [](void* counters) {
            io_hooks::thread_state()->own = nullptr;
            delete static_cast<SharedCounters*>(counters);
        };
        if (pthread_key_create(&made, release) != 0)
            throw Error{Status::system, "the program has used up all its thread-specific keys"};
        return made;
    }();
    auto* counters = static_cast<SharedCounters*>(pthread_getspecific(key));
    if (counters == nullptr) {
        counters = new SharedCounters{std::make_shared<io_hooks::ThreadCounters>()};
        pthread_setspecific(key, counters);
        io_hooks::thread_state()->own = counters->get();
    }
    return *counters;
}

Board* create_board() {
    const int identifier = shmget(IPC_PRIVATE, sizeof(Board), 0600);
    void* memory = shmat(identifier, nullptr, 0);
    const int error = errno;
    // It stays until its last user has gone.
    shmctl(identifier, IPC_RMID, nullptr);
    if (reinterpret_cast<std::intptr_t>(memory) == -1) {
        core::Refusal{
            Status::system,
            "cannot get System V shared memory: " + std::generic_category().message(error),
            "raise kernel.shmmni, or count one thread"}
            .raise();
    }
    return new (memory) Board{.identifier = identifier, .creator = getpid()};
}

void add_total(io_hooks::Counters& sum, const io_hooks::Counters& part) {
    for (std::size_t index = 0; index < sum.totals.size(); ++index)
        sum.totals[index] += __atomic_load_n(&part.totals[index], __ATOMIC_RELAXED);
}

}  // namespace

Subscription::Subscription(const core::Target& target, io_hooks::Word wants)
    : wants_{wants}, uses_own_hooks_{!target.command} {
    if (target.is_calling_thread())
        thread_ = counters_of_this_thread();
    else
        open_period(target);
    if (uses_own_hooks_ && tallis_io_users++ == 0) ++state.epoch;
    if (thread_) thread_->wants += wants_;
    if (board_ != nullptr) board_->wants += wants_;
}

void Subscription::open_period(const core::Target& target) {
    const std::lock_guard guard{slots_lock};
    std::uint32_t index = 0;
    while (index < state.slots_used && state.slots[index].board.load()->period != 0) ++index;
    if (index == io_hooks::most_boards) {
        core::Refusal{Status::conflict, "eight sets already count the I/O of more than one thread",
                      "stop one of them"}
            .raise();
    }
    io_hooks::BoardSlot& slot = state.slots[index];
    board_ = slot.board;
    if (board_ == nullptr || board_->creator != getpid()) slot.board = board_ = create_board();
    if (index == state.slots_used) ++state.slots_used;
    const std::uint32_t period = ++last_period;
    if (uses_own_hooks_ && target.scope == Scope::process) slot.period_of_process = period;
    if (uses_own_hooks_) io_hooks::thread_state()->periods[index] = period;
    board_->wants = 0;
    board_->period = period;
}

Subscription::~Subscription() {
    if (thread_) thread_->wants -= wants_;
    // A forked child has a copy of this object, and stays a part of its parent's count.
    if (board_ != nullptr && board_->creator != getpid()) return;
    if (board_ != nullptr) board_->period = 0;
    if (uses_own_hooks_) --tallis_io_users;
}

void Subscription::read(io_hooks::Counters& now) const noexcept {
    now = {};
    if (thread_) return add_total(now, thread_->counters);
    for (const io_hooks::Counters& stripe : board_->stripes) add_total(now, stripe);
}

io_hooks::Memberships Subscription::membership() const {
    return {{{{board_, board_->period}}}, 1};
}

}  // namespace tallis::sources::appio
