// Times and counts that the kernel keeps for every program, and shows without any permission.
// They also stand in for perf's events of the same names where those are forbidden.
#pragma once

#include "core/source.hpp"

namespace tallis::sources {

class UsageSource final : public core::Source {
public:
    UsageSource();

    [[nodiscard]] bool can_attach() const override { return true; }
    [[nodiscard]] bool can_join_command() const override { return true; }
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;
};

}  // namespace tallis::sources
