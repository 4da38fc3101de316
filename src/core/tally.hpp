// The sessions behind a set, and the arithmetic from their totals to its values.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/method.hpp"
#include "core/source.hpp"

namespace tallis::core {

// An event's value at one moment.
struct Value {
    std::int64_t number = 0;
    const Reason* missed = nullptr;
    double coverage = 1;
    std::uint64_t running_ns = 0;  // 0 if its source does not keep time
};

// The totals of every counter at one moment.
using Samples = std::array<Sample, most_counters>;

class Tally {
public:
    Tally() = default;
    // A request that `method` cannot count has no counter, and its value means nothing.
    Tally(std::span<const Request> requests, Method method, const Target& target);

    // That of its CPU events; automatic if it has none.
    [[nodiscard]] Method method() const { return method_; }

    void prepare();
    void start() {
        const Part* next = parts_.data();
        try {
            for (; next != std::to_address(parts_.end()); ++next) next->session->start();
        } catch (...) {
            stop_before(next);
            throw;
        }
    }
    void stop() noexcept { stop_before(std::to_address(parts_.end())); }

    void sample(Samples& now) const noexcept {
        for (const Part& part : parts_) part.session->read({&now[part.first], part.count});
    }
    [[nodiscard]] Value value(std::size_t event, const Samples& now) const noexcept {
        const Slot& slot = slots_[event];
        Value value = slot.steps.empty() ? counter_value(slot.counter, now) : derive(slot, now);
        value.number = wrapping_sum(value.number, slot.offset);
        return value;
    }

    // Every event's value, or false if that takes `sample` and `value`.
    [[nodiscard]] bool read_fast(std::span<std::int64_t> values) const noexcept {
        return fast_reader_ != nullptr && values.size() >= biases_.size() &&
               fast_reader_->read_fast(values.data(), biases_.data());
    }

    // Forgets what was missed, offers the sessions any values, and takes a sample for `rebase`.
    void sample_for_reset(Samples& now, std::span<const std::int64_t> values) noexcept;
    // From `now` on, events count up from `values`, or from 0 if that is empty.
    void rebase(const Samples& now, std::span<const std::int64_t> values) noexcept;

    // Returns the environment to execute with.
    char* const* about_to_execute(const char* path, char* const* environment) const;
    void execute_failed() const noexcept;
    [[nodiscard]] Launcher* launcher() const;
    // A sample in which every counter but the launcher's is missed.
    void sample_thread(const ThreadSamples& thread, Samples& now) const;
    // That of the last session that has one.
    [[nodiscard]] SetProfile take_profile();

    // Of two values of that event.
    [[nodiscard]] std::int64_t sum(std::size_t event, std::int64_t left,
                                   std::int64_t right) const noexcept;

    static std::int64_t wrapping_sum(std::int64_t left, std::int64_t right) {
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) +
                                         static_cast<std::uint64_t>(right));
    }

private:
    struct Part {
        std::unique_ptr<Session> session;
        std::size_t first = 0;
        std::size_t count = 0;
    };
    struct Slot {
        std::size_t counter = 0;  // if there are no steps
        std::vector<Step> steps;
        std::int64_t offset = 0;
    };

    void stop_before(const Part* end) noexcept {
        while (end != parts_.data()) (--end)->session->stop();
    }
    void open_sessions(std::span<const Counter> counters, Target target);
    // How much each of the part's counters adds to the event; empty unless those are all it takes.
    [[nodiscard]] static std::vector<std::uint64_t> weights_of(const Slot& slot, const Part& part);
    void choose_fast_reader() noexcept;
    void set_overflow(const Request& request, std::size_t event);

    [[nodiscard]] Value counter_value(std::size_t counter, const Samples& now) const noexcept {
        const Sample& sample = now[counter];
        const Sample& base = baseline_[counter];
        const Value value{.number = static_cast<std::int64_t>(sample.count - base.count),
                          .missed = sample.missed != nullptr ? sample.missed : base.missed,
                          .running_ns = sample.running_ns - base.running_ns};
        const std::uint64_t enabled_ns = sample.enabled_ns - base.enabled_ns;
        return value.running_ns < enabled_ns ? extrapolate(value, enabled_ns) : value;
    }
    [[nodiscard]] Value extrapolate(Value value, std::uint64_t enabled_ns) const noexcept;
    [[nodiscard]] Value derive(const Slot& slot, const Samples& now) const noexcept;

    std::vector<Part> parts_;  // in the order in which they start
    std::vector<Slot> slots_;
    std::vector<Sample> baseline_;
    std::bitset<most_counters> instant_;
    std::bitset<most_counters> real_;
    FastReader* fast_reader_ = nullptr;  // if each event is one counter, in one session's order
    std::vector<std::uint64_t> biases_;  // for it: each event's offset, less its baseline
    Method method_ = Method::automatic;
    bool multiplex_ = false;
};

}  // namespace tallis::core
