// The PMU's events and the kernel's software events, through perf_event_open.
#pragma once

#include "core/source.hpp"

namespace tallis::sources {

class PerfSource final : public core::Source {
public:
    PerfSource();

    [[nodiscard]] std::optional<core::NativeEvent> decode(std::string_view name) const override;
    [[nodiscard]] std::vector<std::string> discover() const override;
    [[nodiscard]] std::string_view formula_of(const core::NativeEvent& event) const override;
    [[nodiscard]] bool can_attach() const override { return true; }
    [[nodiscard]] bool can_join_command() const override { return true; }
    [[nodiscard]] bool can_overflow_in(const core::Target& target) const override {
        return target.is_calling_thread();
    }
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;
};

}  // namespace tallis::sources
