// A set of events that start, stop and are read together.
#pragma once

#include <tallis/types.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/catalogue.hpp"
#include "core/method.hpp"
#include "core/tally.hpp"
#include "core/territory.hpp"
#include "core/threads.hpp"

namespace tallis::core {

inline constexpr std::size_t most_events = 1024;

struct SetOptions {
    Target target;
    std::optional<Method> method;  // unset: TALLIS_METHOD
    bool keep_refused = false;     // an event that cannot be counted stays, and its result says why

    [[nodiscard]] Method asked_method() const {
        const Method asked = method ? *method : method_from_environment();
        const bool implies_exact = target.models() && target.attachment.empty();
        return asked == Method::automatic && implies_exact ? Method::exact : asked;
    }
};

struct Result {
    Reading reading;
    std::uint64_t running_ns = 0;  // 0 if its source does not keep time
    std::optional<Refusal> refusal;
    bool instant = false;  // a level, which no period adds to
    bool of_machine = false;
};

struct ThreadResults {
    pid_t thread = 0;
    std::string name;
    std::vector<Result> results;  // of the events that are kept for each thread
};

// Members that are not noexcept may throw Error. A span of values has one for each event.
class EventSet {
public:
    explicit EventSet(const Catalogue& catalogue, SetOptions options = {})
        : catalogue_{catalogue}, options_{std::move(options)} {}
    EventSet(const EventSet&) = delete;
    EventSet& operator=(const EventSet&) = delete;
    ~EventSet() { stop(); }

    // Each change needs the set stopped, and zeroes it. One that throws changes nothing.
    void add(std::string_view list);
    void add_formula(std::string_view name, std::string_view formula);
    void remove(std::size_t index);
    void configure(const SetOptions& options);
    void call_every(std::size_t index, std::uint64_t period, OverflowHandler handler);

    [[nodiscard]] std::size_t size() const { return requests_.size(); }
    [[nodiscard]] bool contains(std::string_view name) const;
    [[nodiscard]] const SetOptions& options() const { return options_; }
    [[nodiscard]] bool running() const { return state_ == State::running; }
    // That of its CPU events; automatic if it has none.
    [[nodiscard]] Method method() const { return tally_.method(); }

    void prepare();
    [[gnu::flatten]] void start();
    void stop() noexcept;

    // These neither allocate nor lock. They return why a count is incomplete, or null.
    const Reason* read(std::span<std::int64_t> values) const noexcept;
    // The same as a complete read, or else false.
    [[nodiscard]] bool read_fast(std::span<std::int64_t> values) const noexcept {
        return missed_ == nullptr && tally_.read_fast(values);
    }
    const Reason* accumulate(std::span<std::int64_t> sums) noexcept;
    void write(std::span<const std::int64_t> values) noexcept;
    void reset() noexcept { write({}); }

    [[nodiscard]] std::vector<Result> results() const;
    // The same, with a reset at the same instant.
    [[nodiscard]] std::vector<Result> take_results();

    // For a command: the execve that its forked child calls, and what each of its threads counted.
    [[nodiscard]] int execute(const char* path, char* const* arguments,
                              char* const* environment) const;
    [[nodiscard]] std::vector<ThreadResults> thread_results() const;
    // Once, when the command has ended and the set has stopped.
    [[nodiscard]] SetProfile take_profile() { return tally_.take_profile(); }
    [[nodiscard]] Launcher* launcher() const { return tally_.launcher(); }

private:
    enum class State : std::uint8_t { stopped, running, failed_to_start };

    void require_stopped() const;
    void require_index(std::size_t index) const;
    void require_room(std::size_t events) const;
    void adopt(std::vector<Request> requests, const SetOptions& options, Method asked);
    [[gnu::noinline]] void join_other_method();
    [[noreturn, gnu::noinline]] void fail_to_start();  // with the current exception

    void release_method() noexcept;
    void restart_from(const Samples& now, std::span<const std::int64_t> values) noexcept;
    void watch_translation() noexcept;
    [[nodiscard]] bool perturbed() const noexcept;
    [[nodiscard]] const Reason* common_miss() const noexcept;
    [[nodiscard]] Result result(std::size_t index, const Samples& now) const;
    [[nodiscard]] std::vector<Result> results_at(const Samples& now) const;

    const Catalogue& catalogue_;
    SetOptions options_;
    std::vector<Request> requests_;
    std::size_t last_group_ = 0;
    Method asked_ = Method::automatic;
    Method chosen_ = Method::hardware;
    Tally tally_;

    State state_ = State::stopped;
    Territory territory_;
    ForkGeneration generation_{};
    std::uint64_t translations_seen_ = 0;

    // Since the last reset.
    bool has_counted_ = false;
    bool perturbed_ = false;
    const Reason* missed_ = nullptr;

    std::string start_error_;
    Reason start_failure_;
};

}  // namespace tallis::core
