// Exact counting of a region of the calling program.
#pragma once

#include <ucontext.h>

#include <cstdint>
#include <span>

#include "models/geometry.hpp"
#include "translator/event.hpp"
#include "translator/problem.hpp"

namespace tallis::translator {

struct Thread;

// What is started in one period is also counted in the later ones.
enum class Scope : std::uint8_t {
    thread,       // the thread that calls start
    descendants,  // that thread, and the threads and processes that it starts from then on
    process,      // every thread of the process, and all that they start
};

// Runs natively and uncounted, on the program's stack, as if a signal had arrived just after the
// instruction that completed the period. It may call the library and unwind.
using OverflowHandler = void (*)(Event event, ucontext_t* context, void* user_data);

// Every member must be called under a LibraryCall. Translation begins and ends when the outermost
// one returns. Any number may run at once in a thread.
class Measurement {
public:
    // All with modelled events must give one geometry.
    Measurement(EventMask events, Scope scope, const models::Geometry& geometry = {});
    Measurement(const Measurement&) = delete;
    Measurement& operator=(const Measurement&) = delete;
    ~Measurement();

    // Does all of start's work that can fail, so that a start right after it succeeds.
    [[nodiscard]] Problem prepare();
    [[nodiscard]] Problem start();
    void stop();

    // Writes the totals, over all the periods it has run, of this measurement's events alone.
    // Anything but Problem::none means that they are incomplete.
    [[nodiscard]] Problem read(Counts& totals);

    // The same, as each of some events' total plus its bias. False if that takes `read`.
    [[nodiscard]] bool read_fast(std::span<const Event> events, std::int64_t* values,
                                 const std::uint64_t* biases);

    // Forgets what was missed so far. For a caller that takes differences from here on.
    void forget_problems();

    // While stopped. A period runs on across stops, and is of the starting thread alone. A period
    // of 0 removes the handler.
    void call_every(Event event, std::uint64_t period, OverflowHandler handler, void* user_data);

private:
    struct Overflow {
        std::uint64_t period = 0;
        OverflowHandler handler = nullptr;
        void* user_data = nullptr;
        std::uint64_t left = 0;  // of the period, while stopped
    };

    struct Sample {
        std::uint32_t problem_count = 0;
        Problem problem = Problem::none;  // the latest
        Problem gap = Problem::none;      // why the counts are behind right now
    };

    // Calls `visit(event, value)` with each event's ever-growing count.
    template <typename Visitor>
    Sample sample(Visitor visit);
    // The same for thread scope, while the thread is held.
    template <typename Visitor>
    Sample sample_thread(Visitor visit) const;
    [[nodiscard]] bool is_of_calling_thread() const;
    // For all but a thread's own measurement, with no handler and nothing to prepare.
    [[gnu::noinline]] Problem start_slowly();
    [[gnu::noinline]] void stop_slowly();
    void begin_period(Thread& thread);
    void add_watches(Thread& thread);
    void remove_watches(Thread& thread);
    Problem problem_in(const Sample& sample);
    [[nodiscard]] bool owns_group() const;
    bool unpark_group();
    Problem enter_group();
    void take_opening_sum();
    void leave_group(const Thread* starter);
    void close_group();

    EventMask events_;
    Scope scope_;
    models::Geometry geometry_;
    EventMask overflowing_;
    bool is_prepared_ = false;
    std::uint64_t planned_for_ = 0;  // while these are the demands, start need not prepare
    Thread* thread_ = nullptr;       // set while running
    std::uint64_t thread_serial_ = 0;
    unsigned group_ = 0;
    int group_owner_ = 0;  // set while it is open: between periods too, if it has members to keep
    std::uint64_t ticket_ = 0;  // set between periods, when the ledger may close the group
    std::uint32_t problems_seen_ = 0;
    Problem problem_ = Problem::none;
    Counts totals_;  // while running: less the counts at start
    PerEvent<Overflow> overflows_;
};

}  // namespace tallis::translator
