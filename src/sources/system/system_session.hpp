// Turns the kernel's numbers into totals that only count up, or says why it cannot.
#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "core/free_running_session.hpp"
#include "sources/system/probe.hpp"

namespace tallis::sources::system {

// Follows one running total through its wrap-arounds.
class Odometer {
public:
    // `seconds` have passed since the last call. Returns why some of it may be missed, or null.
    const core::Reason* advance(const Probe& probe, std::uint64_t raw, double seconds);
    [[nodiscard]] std::uint64_t total() const { return total_; }

private:
    Raw latest_;
    std::uint64_t total_ = 0;
};

class SystemSession final : public core::FreeRunningSession {
public:
    SystemSession(std::vector<Probe> probes, const core::Target& target);
    ~SystemSession() override { stop_watching(); }

private:
    using Clock = std::chrono::steady_clock;
    using OwnShares = std::array<std::uint64_t, 5>;  // by OwnShare
    struct Total {
        Odometer odometer;
        Clock::time_point read_at;
        const core::Reason* missed = nullptr;  // until a reset
    };

    void begin_period() override;
    void end_period() noexcept override { stop_watching(); }
    void sample(std::span<core::Sample> now) noexcept override;
    void forget_own_misses() noexcept override;

    void stop_watching() noexcept;
    void watch_wrapping(const std::stop_token& stop, double seconds);
    void update(std::span<core::Sample> now) noexcept;
    [[nodiscard]] OwnShares own_shares() noexcept;
    [[nodiscard]] std::unique_lock<std::mutex> lock_if_watched() noexcept;

    std::vector<Probe> probes_;
    std::vector<Total> totals_;
    bool is_translated_command_;
    bool may_start_thread_;  // not in a program that counts itself, which would notice
    bool watches_own_traffic_ = false;
    std::uint64_t reads_in_children_ = 0;
    std::uint64_t bytes_in_children_ = 0;

    std::mutex lock_;
    std::jthread watcher_;
};

}  // namespace tallis::sources::system
