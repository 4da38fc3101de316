// A source whose events are numbers in /proc or /sys, under the names of one of PAPI's components.
#pragma once

#include <map>
#include <mutex>

#include "core/source.hpp"
#include "sources/system/components.hpp"

namespace tallis::sources {

class SystemSource final : public core::Source {
public:
    // `root` is what /proc and /sys are under.
    explicit SystemSource(const system::Component& component, std::string root = "")
        : Source{component.name, {}}, component_{component}, root_{std::move(root)} {}

    [[nodiscard]] bool is_qualified() const override { return true; }
    [[nodiscard]] std::vector<std::string> discover() const override;
    [[nodiscard]] std::optional<core::NativeEvent> decode(std::string_view name) const override;
    [[nodiscard]] std::optional<core::NativeEvent> presume(std::string_view name) const override;
    [[nodiscard]] bool can_join_command() const override { return !component_.is_of_process; }
    [[nodiscard]] bool can_attach() const override { return true; }
    [[nodiscard]] std::optional<core::Refusal> check(const core::NativeEvent& event,
                                                     const core::Target& target) const override;
    [[nodiscard]] std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                                      const core::Target& target) const override;

private:
    [[nodiscard]] std::optional<system::Probe> known(std::string_view name) const;
    [[nodiscard]] std::optional<core::Refusal> check_target(const core::Target& target) const;

    system::Component component_;
    std::string root_;

    // Devices come and go, so a name that is not here is looked for again. None is ever dropped.
    mutable std::mutex lock_;
    mutable std::map<std::string, system::Probe, std::less<>> probes_;
};

}  // namespace tallis::sources
