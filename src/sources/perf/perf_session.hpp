// Counts perf events as kernel groups, each read with one system call.
#pragma once

#include <linux/perf_event.h>

#include <vector>

#include "core/descriptor.hpp"
#include "core/free_running_session.hpp"
#include "core/threads.hpp"

namespace tallis::sources::perf {

class PerfSession final : public core::FreeRunningSession {
public:
    PerfSession(std::span<const core::NativeEvent> events, const core::Target& target);

    void prepare() override;

private:
    // Software events have a group to themselves, so they never wait for a PMU counter.
    struct Group {
        bool hardware = false;
        std::vector<core::Descriptor> members;  // the leader first
        std::vector<std::size_t> events;
    };

    void begin_period() override;
    void end_period() noexcept override;
    void sample(std::span<core::Sample> now) noexcept override;

    [[nodiscard]] bool inherits() const {
        return target_.command || target_.scope != Scope::thread;
    }
    void open();
    void open_process();
    void open_thread(pid_t thread);
    bool open_groups(pid_t thread, bool hardware);
    void enable(bool hardware);

    std::vector<perf_event_attr> attributes_;
    core::Target target_;
    std::vector<Group> groups_;
    core::ThreadSerial opener_ = core::ThreadSerial::none;
    core::ForkGeneration generation_{};
};

}  // namespace tallis::sources::perf
