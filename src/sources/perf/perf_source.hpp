// The PMU's events and the kernel's software events, through perf_event_open.
#pragma once

#include <vector>

#include "core/source.hpp"

namespace tallis::sources {

class PerfSource final : public core::Source {
public:
    PerfSource();

    [[nodiscard]] std::string_view name() const override { return "perf"; }
    [[nodiscard]] std::span<const core::NativeEvent> events() const override { return events_; }
    [[nodiscard]] std::optional<core::NativeEvent> decode(std::string_view name) const override;
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;

private:
    std::vector<core::NativeEvent> events_;
};

}  // namespace tallis::sources
