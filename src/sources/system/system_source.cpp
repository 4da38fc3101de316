#include "sources/system/system_source.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/method.hpp"
#include "sources/system/system_session.hpp"

namespace tallis::sources {

using system::Probe;

std::vector<std::string> SystemSource::discover() const {
    std::vector<Probe> found = component_.find(root_);
    std::vector<std::string> names;
    const std::lock_guard guard{lock_};
    for (Probe& probe : found) {
        names.push_back(probe.name);
        probes_[names.back()] = std::move(probe);
    }
    if (names.empty()) names.emplace_back(core::no_events);
    return names;
}

std::optional<Probe> SystemSource::known(std::string_view name) const {
    const std::lock_guard guard{lock_};
    // Two interfaces may differ in no more than `-` and `_`.
    if (const auto found = probes_.find(name); found != probes_.end()) return found->second;
    for (const auto& [other, probe] : probes_)
        if (core::same_name(other, name)) return probe;
    return std::nullopt;
}

std::optional<core::NativeEvent> SystemSource::decode(std::string_view name) const {
    std::optional<Probe> probe = known(name);
    if (!probe || probe->name != name) {
        static_cast<void>(discover());
        probe = known(name);
    }
    if (!probe) return std::nullopt;
    return core::NativeEvent{.name = probe->name,
                             .description = probe->description,
                             .unit = probe->unit,
                             .code{.spelling = probe->name},
                             .instant = probe->instant,
                             .perturbable = component_.is_perturbable,
                             .of_machine = !component_.is_of_process};
}

std::optional<core::NativeEvent> SystemSource::presume(std::string_view name) const {
    if (!component_.find(root_).empty()) return std::nullopt;
    return core::NativeEvent{.name = std::string{name},
                             .description = std::string{component_.about}};
}

std::optional<core::Refusal> SystemSource::check_target(const core::Target& target) const {
    const core::Attachment& attachment = target.attachment;
    if (component_.is_of_process && !attachment.empty()) {
        return core::Refusal{Status::unavailable, "it is read only for the calling process",
                             "count from inside the program, or start it under `tallis stat`"};
    }
    if (component_.is_of_process && target.command && target.command->read_while_running) {
        return core::Refusal{Status::unavailable,
                             "the kernel totals it only once the command has ended",
                             "count it over the whole run, or use appio's events"};
    }
    if (!attachment.cgroup.empty() ||
        (!attachment.cpus.empty() && std::ssize(attachment.cpus) < sysconf(_SC_NPROCESSORS_ONLN))) {
        return core::Refusal{Status::unavailable, "it is not split by CPU or by cgroup",
                             "count it for the whole machine"};
    }
    return std::nullopt;
}

std::optional<core::Refusal> SystemSource::check(const core::NativeEvent& event,
                                                 const core::Target& target) const {
    const std::optional<Probe> probe = known(event.code.spelling);
    if (!probe) {
        return core::Refusal{Status::unavailable, std::string{component_.absence.cause},
                             std::string{component_.absence.fix}};
    }
    if (event.modes != core::Modes::unspecified) return core::has_no_modes();
    if (std::optional<core::Refusal> refusal = check_target(target)) return refusal;

    system::Raw value;
    const int error = system::read_together({&*probe, 1}, {&value, 1});
    if (value) return std::nullopt;
    const std::string file = core::quote(probe->path);
    if (error == EACCES || error == EPERM)
        return core::Refusal{Status::forbidden, "this user may not read " + file,
                             "run as root, or have root make the file readable"};
    return core::Refusal{Status::unavailable,
                         error != 0
                             ? "cannot read " + file + ": " + std::generic_category().message(error)
                             : file + " has no number for it",
                         "check that the device is there, and is switched on"};
}

std::unique_ptr<core::Session> SystemSource::open(std::span<const core::NativeEvent> events,
                                                  const core::Target& target) const {
    std::vector<Probe> probes;
    for (const core::NativeEvent& event : events)
        probes.push_back(known(event.code.spelling).value());
    return std::make_unique<system::SystemSession>(std::move(probes), target);
}

}  // namespace tallis::sources
