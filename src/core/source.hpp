// The interface that every source of events implements.
#pragma once

#include <sys/types.h>

#include <tallis/types.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/event_name.hpp"
#include "core/profile.hpp"
#include "core/refusal.hpp"

namespace tallis::core {

// The most native events in one set, which bounds the stack that a read needs.
inline constexpr std::size_t most_counters = 128;

inline constexpr std::string_view no_events = "*";

// Means something only to the source that made it.
struct EventCode {
    std::uint32_t kind = 0;
    std::uint64_t config = 0;
    std::string spelling;  // for an event that two numbers cannot describe
    bool operator==(const EventCode&) const = default;
};

struct NativeEvent {
    std::string name;
    std::string_view alias;
    std::string description;
    std::string_view unit;
    EventCode code;
    Method method = Method::automatic;  // that of a CPU event; any other works under both
    Origin origin = Origin::measured;
    bool can_overflow = false;
    bool is_timed = false;             // it follows a clock, whatever its origin
    bool has_modes = false;            // it tells user from kernel mode, as every CPU event does
    Modes modes = Modes::unspecified;  // as asked for
    std::size_t group = 0;    // events written in one pair of braces share a number above 0
    bool instant = false;     // a level, such as a temperature: it does not count up from 0
    bool real = false;        // its value holds the bits of a double
    bool perturbable = true;  // if measured: translation can change it
    bool of_machine = false;  // it takes in all that runs on the machine
};

class Launcher;
class Session;

// A command that this process has started already, and whose orphans it adopts.
struct RunningCommand {
    Launcher* launcher = nullptr;  // that it was started through, if any; it outlives the set
    std::vector<pid_t> others;     // descendants of this process that are no part of it
};

struct CommandOptions {
    bool per_thread = false;
    bool stable = false;
    unsigned cpu_level = 3;
    std::uint64_t seed = 0;
    bool read_while_running = false;
    std::string caches;  // the models' geometry; empty: TALLIS_CACHES
    ProfileKind profile = ProfileKind::none;
    unsigned samples_a_second = 997;  // of a profile that is sampled
    bool may_be_joined = false;
    std::optional<RunningCommand> running;  // join this one, in place of starting the next
};

// Threads, processes or CPUs that are counted in place of the caller.
struct Attachment {
    std::vector<pid_t> threads;    // in a scope wider than a thread, with all that they start
    std::vector<pid_t> processes;  // always with all that they start
    std::vector<int> cpus;
    std::string cgroup;          // if not empty, only its work on those CPUs
    bool with_children = false;  // also all that the processes have started so far

    [[nodiscard]] bool empty() const {
        return threads.empty() && processes.empty() && cpus.empty();
    }
};

// Whose work is counted, and on what terms: a scope of this process, an attachment, or the next
// program that a forked child of the starting thread executes, with all that it starts.
struct Target {
    Scope scope = Scope::thread;
    std::optional<CommandOptions> command;
    Attachment attachment;
    Modes domain = Modes::user;  // for events that have modes, and no modifier
    bool multiplex = false;      // events may take turns on a counter
    bool only_totals = false;    // the caller adds up differences of whole numbers
    bool translated = false;     // for Source::open: the set also counts by translation
    std::optional<bool> model;   // modelled events may be served; unset: TALLIS_MODEL

    [[nodiscard]] bool joins_command() const { return command && command->running; }
    [[nodiscard]] bool joins_translated_command() const {
        return joins_command() && command->running->launcher != nullptr;
    }
    // Throws Error if the variable is neither on nor off.
    [[nodiscard]] bool models() const;
    [[nodiscard]] bool is_calling_thread() const {
        return scope == Scope::thread && !command && attachment.empty();
    }
};

// One native event's totals. It has no initializers, so that a read's scratch space costs nothing.
struct Sample {
    std::uint64_t count;
    std::uint64_t enabled_ns;  // above `running_ns` when the event had to share a counter
    std::uint64_t running_ns;
    const Reason* missed;  // null if the count is complete
};

struct ThreadSamples {
    pid_t thread = 0;
    std::string name;
    std::vector<Sample> samples;
};

using OverflowCallback = std::function<void(void* address, void* context)>;

// The part of a session that must itself start the command that it counts.
class Launcher {
public:
    virtual ~Launcher() = default;

    // execve, for a forked child: returns only on failure, with the errno.
    virtual int execute(const char* path, char* const* arguments, char* const* environment) = 0;
    // With CommandOptions::per_thread, oldest first.
    virtual std::vector<ThreadSamples> threads() = 0;
    // Another session of the same source, over the command that this one has started.
    virtual std::unique_ptr<Session> join(std::span<const NativeEvent> events) = 0;
};

// The part of a session that can give bare totals in a few instructions, with no system call. The
// PMU counts those instructions, so each one matters.
class FastReader {
public:
    // Sets each value to an event's total plus its bias. False, with the values undefined, if that
    // takes Session::read, or if a total is incomplete or scaled.
    virtual bool read_fast(std::int64_t* values, const std::uint64_t* biases) noexcept = 0;

protected:
    ~FastReader() = default;
};

// Counts some of one source's events. Members that are not noexcept may throw Error.
class Session {
public:
    Session() = default;
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    virtual ~Session() = default;

    // Does what it can of start's work.
    virtual void prepare() {}
    // Any thread may start it, and a different one each time.
    virtual void start() = 0;
    virtual void stop() noexcept = 0;
    // The totals over all the periods it has run. In a region, it neither allocates nor locks.
    virtual void read(std::span<Sample> totals) noexcept = 0;
    // The caller takes differences from here on, so what was missed before no longer matters.
    virtual void forget_misses() noexcept = 0;

    // A read whose samples only go to `rebase`.
    virtual void read_for_reset(std::span<Sample> totals) noexcept { read(totals); }
    // The latest read becomes the set's zero. A session whose values are not differences of totals
    // notes that moment itself, and clears those samples.
    virtual void rebase(std::span<Sample> /*baseline*/) noexcept {}
    // The caller sets an event's value, just before a reset. Most sources have no use for it.
    virtual void write(std::size_t /*event*/, std::int64_t /*value*/) noexcept {}

    // Before the first start, and only for an event that can overflow.
    virtual void call_every(std::size_t /*event*/, std::uint64_t /*period*/,
                            const OverflowCallback& /*callback*/) {}
    // For a command: called in the forked child, as the last of Tallis's own work there.
    virtual void about_to_execute() noexcept {}
    // Just before that, and after an exec that failed.
    virtual char* const* environment_for(const char* /*path*/, char* const* environment) {
        return environment;
    }
    virtual void execute_failed() noexcept {}
    // With CommandOptions::profile, once, after the command has ended and the session has stopped.
    // Empty if this source cannot tell where its events happen.
    virtual std::optional<Profile> take_profile() { return std::nullopt; }
    virtual Launcher* launcher() { return nullptr; }
    virtual FastReader* fast_reader() { return nullptr; }
};

class Source {
public:
    Source(std::string_view name, std::vector<NativeEvent> events)
        : name_{name}, events_{std::move(events)} {}
    virtual ~Source() = default;

    [[nodiscard]] std::string_view name() const { return name_; }
    // Every event with a fixed name, countable here or not.
    [[nodiscard]] std::span<const NativeEvent> events() const { return events_; }
    // An event that is in no source's list. Throws Error if it is this source's, but misspelt.
    [[nodiscard]] virtual std::optional<NativeEvent> decode(std::string_view /*name*/) const {
        return std::nullopt;
    }
    // The names that `decode` knows on this machine, which may be slow to find.
    [[nodiscard]] virtual std::vector<std::string> discover() const { return {}; }
    // If true, its events are listed as `source:::name`. `discover` quickly gives all the names, or
    // else only `no_events`, which `check` refuses with the reason.
    [[nodiscard]] virtual bool is_qualified() const { return false; }
    // For an unknown name with this source's prefix: an event to refuse, or to wait for.
    [[nodiscard]] virtual std::optional<NativeEvent> presume(std::string_view /*name*/) const {
        return std::nullopt;
    }
    // If not empty, the formula over other events that counts this one, once it passes the check.
    [[nodiscard]] virtual std::string_view formula_of(const NativeEvent& /*event*/) const {
        return {};
    }
    [[nodiscard]] virtual bool can_attach() const { return false; }
    [[nodiscard]] virtual bool can_join_command() const { return false; }
    [[nodiscard]] virtual bool can_overflow_in(const Target& /*target*/) const { return true; }
    [[nodiscard]] virtual std::optional<Refusal> check(const NativeEvent& event,
                                                       const Target& target) const = 0;
    // For distinct events that passed the check. Takes nothing from the system yet.
    [[nodiscard]] virtual std::unique_ptr<Session> open(std::span<const NativeEvent> events,
                                                        const Target& target) const = 0;

private:
    std::string_view name_;
    std::vector<NativeEvent> events_;
};

}  // namespace tallis::core
