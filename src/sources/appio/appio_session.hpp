// Keeps one set's totals of what the hooks count.
#pragma once

#include <optional>
#include <vector>

#include "io_hooks/handover.hpp"
#include "sources/appio/subscription.hpp"

namespace tallis::sources::appio {

// A mean is no difference of totals, so the session takes off the set's zero itself.
class AppioSession final : public core::Session {
public:
    AppioSession(std::span<const core::NativeEvent> events, core::Target target);

    void prepare() override;
    void start() override;
    void stop() noexcept override;
    void read(std::span<core::Sample> totals) noexcept override;
    void forget_misses() noexcept override { has_bound_late_ = false; }
    void rebase(std::span<core::Sample> baseline) noexcept override;

    char* const* environment_for(const char* path, char* const* environment) override;
    void execute_failed() noexcept override;

private:
    void refresh() noexcept;

    std::vector<core::EventCode> events_;
    core::Target target_;
    io_hooks::Word wants_ = 0;
    std::optional<Subscription> subscription_;
    io_hooks::Counters origin_;  // the subscription's totals, less ours
    io_hooks::Counters latest_;  // ours, over all periods
    io_hooks::Counters zero_;
    bool has_bound_late_ = false;

    // In the forked child that becomes a command.
    io_hooks::Memberships membership_{};
    std::optional<io_hooks::Handover> handover_;
    std::vector<char*> environment_;
};

}  // namespace tallis::sources::appio
