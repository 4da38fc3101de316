// Exact counting of a command, with all its threads and children, from the process that starts it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/profile.hpp"
#include "models/geometry.hpp"
#include "translator/event.hpp"
#include "translator/problem.hpp"

namespace tallis::translator {

class Ledger;
class ProfileStore;
class SnapshotStore;

struct JobOptions {
    EventMask events;
    bool per_thread = false;
    bool stable = false;
    unsigned cpu_level = 3;  // under `stable`: x86-64-v1 to v4
    std::uint64_t seed = 0;  // under `stable`
    models::Geometry geometry;
    ProfileKind profile = ProfileKind::none;  // of `events`, which then cannot grow
};

struct ThreadCounts {
    pid_t process = 0;
    pid_t thread = 0;
    std::string name;
    Counts counts;
    Problem problem = Problem::none;
};

struct JobCounts {
    Counts totals;
    Problem problem = Problem::none;    // anything else: the totals are a lower bound
    std::string subject;                // the program that the problem is about, if known
    std::vector<ThreadCounts> threads;  // with JobOptions::per_thread, oldest first
};

class Job {
public:
    explicit Job(const JobOptions& options);
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job();

    // Anything but Problem::none means that the job cannot run.
    [[nodiscard]] Problem problem() const { return problem_; }

    // execve, for a forked child: returns only on failure, with the errno. `path` is not searched
    // for. A program that cannot be translated runs natively, and the counts say so.
    [[nodiscard]] int execute(const char* path, char* const* arguments,
                              char* const* environment) const;

    // Every thread of the running command counts these too, from the next read at the latest.
    void count_also(EventMask events);

    // The counts so far, while the command runs or after it has ended.
    [[nodiscard]] JobCounts read() const;

    // Once it has ended. Its counts add up to those of read().
    [[nodiscard]] core::Profile profile(std::span<const Event> columns) const;

private:
    Ledger* ledger_ = nullptr;
    ProfileStore* store_ = nullptr;
    const SnapshotStore* snapshots_ = nullptr;
    Problem problem_ = Problem::none;
};

}  // namespace tallis::translator
