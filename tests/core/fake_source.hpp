// A source whose counters a test turns by hand.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/free_running_session.hpp"

namespace tallis::test {

class FakeSource final : public core::Source {
public:
    FakeSource(std::string_view name, Method method, std::initializer_list<const char*> events)
        : Source{name, events_named(events, method)} {}

    std::optional<core::Refusal> check(const core::NativeEvent& /*event*/,
                                       const core::Target& /*target*/) const override {
        return refusal;
    }
    std::unique_ptr<core::Session> open(std::span<const core::NativeEvent> events,
                                        const core::Target& /*target*/) const override {
        return std::make_unique<Session>(*this, events);
    }

    mutable std::map<std::string, core::Sample> counters;
    mutable core::OverflowCallback overflow;
    mutable int running_sessions = 0;
    std::optional<core::Refusal> refusal;
    bool fails_to_start = false;

private:
    class Session final : public core::FreeRunningSession {
    public:
        Session(const FakeSource& source, std::span<const core::NativeEvent> events)
            : FreeRunningSession{events.size()},
              source_{source},
              events_{events.begin(), events.end()} {}

        void call_every(std::size_t /*event*/, std::uint64_t /*period*/,
                        const core::OverflowCallback& callback) override {
            source_.overflow = callback;
        }

    private:
        void begin_period() override {
            if (source_.fails_to_start)
                core::Refusal{Status::system, "it broke", "mend it"}.raise();
            ++source_.running_sessions;
        }
        void end_period() noexcept override { --source_.running_sessions; }
        void sample(std::span<core::Sample> now) noexcept override {
            for (std::size_t index = 0; index < now.size(); ++index)
                now[index] = source_.counters[events_[index].name];
        }

        const FakeSource& source_;
        std::vector<core::NativeEvent> events_;
    };

    static std::vector<core::NativeEvent> events_named(std::initializer_list<const char*> names,
                                                       Method method) {
        const bool exact = method == Method::exact;
        std::vector<core::NativeEvent> events;
        for (const char* name : names) {
            events.push_back({.name = name,
                              .description = "fake",
                              .code{static_cast<std::uint32_t>(events.size())},
                              .method = method,
                              .origin = exact ? Origin::exact : Origin::measured,
                              .can_overflow = exact});
        }
        return events;
    }
};

}  // namespace tallis::test
