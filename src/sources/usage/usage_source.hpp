// Times and counts that the kernel keeps for every program, and shows without any permission.
// They also stand in for perf's events of the same names where those are forbidden.
#pragma once

#include <vector>

#include "core/source.hpp"

namespace tallis::sources {

class UsageSource final : public core::Source {
public:
    UsageSource();

    [[nodiscard]] std::string_view name() const override { return "usage"; }
    [[nodiscard]] std::span<const core::NativeEvent> events() const override { return events_; }
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;

private:
    std::vector<core::NativeEvent> events_;
};

}  // namespace tallis::sources
