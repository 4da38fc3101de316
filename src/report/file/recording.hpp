// What a result file holds. docs/result-file.md describes each member.
#pragma once

#include <tallis/types.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/state.hpp"

namespace tallis::report {

// A row of another table.
using Index = std::int32_t;
inline constexpr Index none = -1;

template <typename Row>
Index next_index(const std::vector<Row>& table) {
    return static_cast<Index>(table.size());
}
template <typename Table>
auto& at(Table& table, Index index) {
    return table[static_cast<std::size_t>(index)];
}

// One for each event of the part that holds it.
using Counts = std::vector<std::int64_t>;

// An empty sum is all zeros.
inline void add_counts(Counts& sum, const Counts& more) {
    sum.resize(more.size());
    for (std::size_t event = 0; event < more.size(); ++event) sum[event] += more[event];
}

struct Event {
    std::string name;
    std::string unit;
    State state = State::counted;
    std::string note;  // unless counted: the cause and the fix
    Origin origin = Origin::exact;
    bool perturbed = false;
    bool instant = false;  // its values are levels, and not counts
    double coverage = 1;
    std::vector<std::int64_t> totals;  // one for each run; none among the regions' events
    bool of_machine = false;           // it takes in all that runs on the machine

    bool operator==(const Event&) const = default;
};

struct Machine {
    std::string host;
    std::string processor;
    std::string architecture;
    std::string kernel;
    int cpus = 0;
    int cpu_level = 0;  // x86-64-vN; 0 on another architecture
};

struct Stable {
    int cpu_level = 0;
    std::uint64_t seed = 0;
    bool operator==(const Stable&) const = default;
};

struct Rank {
    int number = 0;
    int size = 0;     // of the job; 0 if the launcher does not say
    std::string job;  // the same for all ranks of one launch; empty if the launcher does not say
    bool operator==(const Rank&) const = default;
};

struct Run {
    std::int64_t elapsed_ns = 0;
    bool perturbed = false;
    int exit_status = 0;
    int signal = 0;
};

// One region of one thread, as reached through one chain of regions.
struct Region {
    int process = 0;
    int thread = 0;  // 0: several, which came and went
    std::string thread_name;
    Index parent = none;
    std::string name;
    std::int64_t calls = 0;       // that ended
    std::int64_t unfinished = 0;  // calls that never did
    bool incomplete = false;
    Counts inclusive;
    Counts exclusive;
    Counts minimum;
    Counts maximum;
    std::int64_t threads = 1;  // how many rows it is the sum of
};

struct Regions {
    Method method = Method::automatic;
    std::vector<Event> events;
    std::vector<Region> rows;
};

struct SourceFile {
    std::string path;
    std::string fingerprint;  // of its text at the time; empty if that could not be read
};

struct Function {
    std::string name;
    Index object = none;
    Index source = none;
    int line = 0;
    std::int64_t calls = 0;
    Counts self;
    Counts total;  // with all that it calls; the same as `self` without a call graph
};

// One copy of a function's code inside another's.
struct Inlining {
    Index parent = none;  // none: directly in the function
    Index name = none;
    Index source = none;  // of the call that it replaced
    int line = 0;
};

struct Line {
    Index function = none;
    Index inlining = none;
    Index source = none;
    int line = 0;
    Counts self;
};

struct Call {
    Index caller = none;
    Index callee = none;
    Index source = none;
    int line = 0;
    std::int64_t calls = 0;
    Counts total;
};

struct Frame {
    Index parent = none;
    Index function = none;  // none: calls too small to keep apart, with all below them
    std::int64_t calls = 0;
    Counts self;
};

struct Profile {
    std::vector<Index> events;
    Counts samples;  // empty unless it is sampled
    std::vector<std::string> objects;
    std::vector<SourceFile> sources;
    std::vector<std::string> inlined_names;
    std::vector<Function> functions;
    std::vector<Inlining> inlinings;
    std::vector<Line> lines;
    std::vector<Call> calls;
    std::vector<Frame> frames;
};

struct Interval {
    std::int64_t end_ns = 0;
    std::vector<std::optional<std::int64_t>> counts;
    std::vector<double> coverage;
};

struct Peak {
    std::string name;
    double per_second = 0;
};

// Exact counts, beside the time that the same work took in a native run.
struct Kernel {
    std::string kind;  // program, region or function
    std::string name;
    std::int64_t operations = 0;
    std::int64_t bytes = 0;
    std::int64_t native_ns = 0;
};

struct Roofline {
    std::vector<Peak> operations;
    std::vector<Peak> bytes;
    std::vector<Kernel> kernels;
};

// A value for each of some ranks; none where that rank has no complete count.
using ByRank = std::vector<std::optional<std::int64_t>>;

struct RegionByRank {
    std::vector<Index> places;      // in `Ranks::numbers`, of those that began it; ascending
    std::vector<ByRank> inclusive;  // for each event, a value for each place
    std::vector<ByRank> exclusive;
};

// Of a function's own counts. Keeping each rank's would take too much room.
struct FunctionByRank {
    Counts minimum;
    Counts maximum;
    std::vector<int> highest;  // the rank that has the maximum; none if any rank's is incomplete
};

// The ranks behind the sums of a merged job.
struct Ranks {
    int size = 0;
    std::string job;
    std::vector<int> numbers;  // of those that have a file; ascending
    std::vector<std::string> hosts;
    ByRank elapsed_ns;
    std::vector<ByRank> totals;             // for each event
    std::vector<ByRank> in_regions;         // for each of the regions' events, over all regions
    std::vector<RegionByRank> regions;      // for each row of the regions
    std::vector<FunctionByRank> functions;  // for each function of the profile
};

struct Recording {
    std::string tallis;
    std::string started;
    std::string ended;  // only of a program that wrote its own regions, and so has no run
    std::vector<std::string> command;
    std::string subject;  // what was counted, if not the command
    Machine machine;
    std::optional<Rank> rank;
    Method method = Method::automatic;  // of its CPU events; automatic if it has none
    std::optional<Stable> stable;
    std::string model;  // the geometry behind modelled events
    std::vector<std::string> notes;
    std::vector<Run> runs;
    std::vector<Event> events;
    std::optional<Regions> regions;
    std::optional<Profile> profile;
    std::vector<Interval> timeline;
    std::optional<Roofline> roofline;
    std::optional<Ranks> ranks;
};

}  // namespace tallis::report
