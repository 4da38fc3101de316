#include "load_source.hpp"

#include <array>

#include "core/free_running_session.hpp"
#include "core/text.hpp"

namespace tallis::example {
namespace {

enum Kind : std::uint32_t { tasks, latest_id };

constexpr core::Reason unreadable{"/proc/loadavg cannot be read", "mount /proc"};
constexpr core::Reason wrapped{"the task ids wrapped around", "count a shorter run"};

// From a line such as `0.20 0.18 0.12 1/80 11206`. A read may neither allocate nor lock.
std::array<std::optional<std::uint64_t>, 2> read_load() noexcept {
    std::array<char, 128> buffer;
    std::string_view line = core::read_start(core::open_to_read("/proc/loadavg"), buffer);
    core::take_until(line, '/');
    const std::string_view count = core::take_until(line, ' ');
    return {core::parse_number(count), core::parse_number(line)};
}

class LoadSession final : public core::FreeRunningSession {
public:
    explicit LoadSession(std::span<const core::NativeEvent> events)
        : FreeRunningSession{events.size()} {
        for (const core::NativeEvent& event : events) {
            if (event.instant) make_instant(kinds_.size());
            kinds_.push_back(event.code.kind);
        }
    }

private:
    void begin_period() override { first_id_ = read_load()[latest_id].value_or(0); }

    void sample(std::span<core::Sample> now) noexcept override {
        const auto load = read_load();
        for (std::size_t event = 0; event < now.size(); ++event) {
            const std::optional<std::uint64_t> value = load.at(kinds_[event]);
            now[event] = {value.value_or(0), 0, 0, value ? nullptr : &unreadable};
            if (value && kinds_[event] == latest_id && *value < first_id_)
                now[event].missed = &wrapped;
        }
    }

    std::vector<std::uint32_t> kinds_;
    std::uint64_t first_id_ = 0;
};

}  // namespace

LoadSource::LoadSource()
    : Source{"load",
             {
                 {.name = "tasks", .description = "Threads alive", .code{tasks}, .instant = true},
                 {.name = "tasks-started", .description = "Task ids given out", .code{latest_id}},
             }} {}

std::optional<core::Refusal> LoadSource::check(const core::NativeEvent& event,
                                               const core::Target& /*target*/) const {
    if (event.modes != core::Modes::unspecified)
        return core::Refusal{Status::unavailable, "it is not split by mode", "drop the modifier"};
    if (read_load().at(event.code.kind)) return std::nullopt;
    return core::Refusal{Status::unavailable, std::string{unreadable.cause},
                         std::string{unreadable.fix}};
}

std::unique_ptr<core::Session> LoadSource::open(std::span<const core::NativeEvent> events,
                                                const core::Target& /*target*/) const {
    return std::make_unique<LoadSession>(events);
}

}  // namespace tallis::example
