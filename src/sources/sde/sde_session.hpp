// Follows exported events for one set.
#pragma once

#include <deque>

#include "sources/sde/exports.hpp"

namespace tallis::sources::sde {

// One exported event, or a group of them. What kind it is may be known only after the start, and
// neither a double nor a maximum is a difference of totals, so it keeps the set's zero itself.
class Follower {
public:
    explicit Follower(tallis_export& event) : event_{&event} {}

    // With the registry's lock.
    void find_members();

    void start() noexcept;
    void stop() noexcept;
    // Only with `makes_objects` does it read an event whose reads allocate.
    core::Sample read(bool makes_objects) noexcept;
    void forget_misses() noexcept;
    void rebase() noexcept;
    void write(std::int64_t value) noexcept;

    [[nodiscard]] tallis_export& event() const { return *event_; }

private:
    // Empty if it is not exported as it was when the period began.
    std::optional<std::int64_t> poll(bool makes_objects) noexcept;
    core::Sample combine() noexcept;
    [[nodiscard]] std::int64_t sum(std::int64_t left, std::int64_t right, int sign = 1) const;

    tallis_export* event_;
    std::vector<Follower> members_;
    bool is_running_ = false;
    bool has_run_ = false;
    bool is_in_group_ = true;  // a member that was withdrawn before the start is left out
    std::uint64_t generation_ = 0;
    unsigned flags_ = 0;
    std::optional<tallis_combination> combination_;

    std::int64_t origin_ = 0;  // the event's value, less our total
    std::int64_t latest_ = 0;  // our total, or the level
    std::int64_t zero_ = 0;
    std::int64_t written_ = 0;  // a double, which the set cannot add on itself
    const core::Reason* missed_ = nullptr;
};

class SdeSession final : public core::Session {
public:
    explicit SdeSession(std::span<const core::NativeEvent> events);
    ~SdeSession() override;

    void start() override;
    void stop() noexcept override;
    void read(std::span<core::Sample> totals) noexcept override { read(totals, true); }
    void read_for_reset(std::span<core::Sample> totals) noexcept override { read(totals, false); }
    void forget_misses() noexcept override;
    void rebase(std::span<core::Sample> baseline) noexcept override;
    void write(std::size_t event, std::int64_t value) noexcept override {
        followers_[event].write(value);
    }
    void call_every(std::size_t event, std::uint64_t period,
                    const core::OverflowCallback& callback) override;

private:
    struct Handler {
        Watch watch;
        std::size_t event = 0;
        std::atomic<Watch*>* place = nullptr;
    };

    void read(std::span<core::Sample> totals, bool makes_objects) noexcept;

    std::vector<Follower> followers_;
    std::deque<Handler> handlers_;
};

}  // namespace tallis::sources::sde
