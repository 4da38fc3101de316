// Shared memory in which the threads of many processes publish their counts.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "translator/cache/snapshot_store.hpp"
#include "translator/job.hpp"
#include "translator/runtime/settings.hpp"
#include "translator/signals/poke.hpp"

namespace tallis::translator {

// A group is the threads that one measurement follows. A thread may be in several.
using GroupSet = std::uint64_t;

// One thread's counts. They only grow: a later thread in the same groups carries on from them.
struct alignas(64) Record {
    enum class State : std::uint8_t {
        claimed,
        running,    // in the code cache, so the counts are behind
        settled,    // in the kernel, the runtime or the library
        executing,  // in execve, and not heard from since
        finished,
    };

    std::atomic<State> state;
    Problem problem;       // the latest
    Problem exec_problem;  // what it means if `executing` lasts
    bool blocks_poke;      // across an exec
    std::atomic<std::uint32_t> publications;
    std::atomic<GroupSet> groups;
    std::atomic<std::uint32_t> problem_count;
    mutable PokeGuard pokes;
    std::int32_t process;
    std::int32_t thread;
    std::uint64_t random_state;  // across an exec
    std::array<char, 16> name;
    PerEvent<std::atomic<std::uint64_t>> counts;

    [[nodiscard]] bool is_in(unsigned group) const { return (groups >> group & 1U) != 0; }
};

// One process's view. Needs no lock, since any process that holds one could be killed.
class Ledger {
public:
    // What steers a process. Each has its own copy, which it hands over at an exec, because every
    // user that the job changes to can write the shared part.
    struct Terms {
        JobOptions options;
        Settings settings;
        int identifier = -1;
        int profile_store = -1;  // its identifier, with JobOptions::profile
        SnapshotStoreName snapshots;
    };

    struct Sum {
        Counts counts;
        std::uint32_t problem_count = 0;
        Problem problem = Problem::none;  // one that has happened, at any time
        Problem gap = Problem::none;      // why the counts are behind right now
    };

    // Names one parking of a group, and is never 0.
    using Ticket = std::uint64_t;

    static Ledger* create(const JobOptions& options, const Settings& settings);
    static Ledger* attach(const Terms& terms);
    void detach();

    Terms& terms() { return terms_; }
    [[nodiscard]] const JobOptions& options() const { return terms_.options; }
    [[nodiscard]] EventMask events() const {
        return EventMask::from_words({shared_.events[0], shared_.events[1]}) &
               (exact_events | modelled_events);
    }

    [[nodiscard]] models::Geometry geometry() const { return shared_.geometry; }
    void set_geometry(const models::Geometry& geometry) { shared_.geometry = geometry; }
    void add_events(EventMask events);

    // Whether the caller could attach again after an exec.
    [[nodiscard]] bool is_reachable() const;
    void hand_to(unsigned user) const;

    std::optional<unsigned> open_group(EventMask events);
    void close_group(unsigned group) {
        shared_.tickets[group] = 0;
        shared_.owners[group] = 0;
        shared_.open &= ~(GroupSet{1} << group);
    }
    [[nodiscard]] GroupSet open_groups() const {
        return shared_.open.load(std::memory_order_acquire);
    }
    // Any that has not finished.
    [[nodiscard]] bool has_members(unsigned group);

    // Between periods, a group stays open only until its place is needed and nobody is left in it.
    // `awaits_threads` says that some of its owner's threads are to rejoin it.
    Ticket park_group(unsigned group, bool awaits_threads);
    // False if it has been closed since.
    bool unpark_group(unsigned group, Ticket ticket);
    // `awaits_threads` is asked about this process's groups.
    void close_deserted_groups(bool (*awaits_threads)(unsigned group));

    // When none is left, the counts are marked incomplete and a shared one is returned.
    Record& claim(GroupSet groups);
    [[nodiscard]] std::span<Record> records();

    // Asks a running thread to publish. Returns why the record is behind, if it still is.
    [[nodiscard]] Problem refresh(const Record& record) const;
    Sum sum(unsigned group, EventMask events);
    // The same at the start of a period. It drops those that have died unheard. Another process
    // that has had a problem is a gap too, since it may have run natively from then on.
    Sum opening_sum(unsigned group, EventMask events);

private:
    // The records follow it.
    struct Shared {
        models::Geometry geometry;
        std::array<std::atomic<std::uint64_t>, 2> events{};
        std::atomic<GroupSet> open = 0;
        std::array<std::atomic<int>, 64> owners{};      // the process that opened each group
        std::array<std::atomic<Ticket>, 64> tickets{};  // of those that are parked
        std::atomic<Ticket> parkings = 0;
        alignas(Record) std::atomic<std::uint32_t> used = 0;
        std::atomic<std::uint32_t> next_to_reuse = 0;
    };

    Ledger(const Terms& terms, Shared& shared) : terms_{terms}, shared_{shared} {}

    static std::size_t size_for(const JobOptions& options);
    static Ledger* view(const Terms& terms, void* shared);
    void close_orphaned_groups();
    void close_group_of(int owner, unsigned group);

    Terms terms_;
    Shared& shared_;
};

}  // namespace tallis::translator
