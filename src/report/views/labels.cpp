#include "report/views/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/file/context.hpp"
#include "report/text.hpp"

namespace tallis::report {

std::string title_of(const Recording& recording) {
    const std::string command = fmt::format("{}", fmt::join(recording.command, " "));
    const char* joint = recording.subject.empty() || command.empty() ? "" : " during ";
    return core::printable(recording.subject + joint + command);
}

std::string rank_count(const Ranks& ranks) {
    const std::int64_t present = std::ssize(ranks.numbers);
    return fmt::format("{}{} rank{}", present < ranks.size ? with_thousands(present) + " of " : "",
                       with_thousands(ranks.size), ranks.size == 1 ? "" : "s");
}

std::string setting_of(const Recording& recording) {
    const Machine& machine = recording.machine;
    const std::size_t hosts =
        recording.ranks
            ? std::set(recording.ranks->hosts.begin(), recording.ranks->hosts.end()).size()
            : 1;
    std::string text =
        fmt::format("{} on {}: {}{}{}", to_the_second(recording.started),
                    hosts > 1 ? fmt::format("{} hosts", hosts) : machine.host, machine.processor,
                    machine.processor.empty() ? "" : ", ",
                    machine.cpu_level != 0 ? fmt::format("x86-64-v{}", machine.cpu_level)
                                           : machine.architecture);
    if (recording.rank) text += fmt::format("; rank {}", recording.rank->number);
    if (const auto& ranks = recording.ranks) {
        text += "; " + rank_count(*ranks) + (ranks->job.empty() ? "" : " of job " + ranks->job);
    }
    if (recording.stable) {
        text += fmt::format("; stable, as x86-64-v{} with seed {}", recording.stable->cpu_level,
                            recording.stable->seed);
    }
    if (!recording.model.empty()) text += "; model: " + recording.model;
    return core::printable(text);
}

Event elapsed_of(const Recording& recording) {
    Event elapsed{.name = "elapsed", .unit = "ns", .origin = Origin::measured};
    for (const Run& run : recording.runs) {
        elapsed.totals.push_back(run.elapsed_ns);
        elapsed.perturbed = elapsed.perturbed || run.perturbed;
    }
    return elapsed;
}

std::vector<std::string> notes_on(const Run& run) {
    std::vector<std::string> notes;
    if (run.signal != 0)
        notes.push_back(fmt::format("the command was killed by signal {} ({}).", run.signal,
                                    strsignal(run.signal)));
    if (run.exit_status != 0)
        notes.push_back(fmt::format("the command exited with status {}.", run.exit_status));
    return notes;
}

std::string unfinished_note(const Region& region) {
    return fmt::format(
        "the region {} never ended, so it is incomplete. Fix: end each region before its thread "
        "does.",
        core::quote(region.name));
}

std::vector<std::string> notes_on(const Recording& recording) {
    std::vector<std::string> notes;
    const auto add = [&](const std::string& text) {
        const std::string note = core::printable(text);
        if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    };
    // A job's own notes say on which ranks.
    if (!recording.ranks)
        for (const Run& run : recording.runs) std::ranges::for_each(notes_on(run), add);
    const auto add_events = [&](std::span<const Event> events) {
        for (const Event& event : events) {
            if (event.state == State::counted || event.note == lacks_ranks_note) continue;
            add(fmt::format("{}: {}: {}", event.name,
                            event.state == State::unsupported ? "not supported" : "incomplete",
                            event.note));
        }
    };
    add_events(recording.events);
    if (recording.regions) {
        add_events(recording.regions->events);
        const std::vector<Region>& rows = recording.regions->rows;
        const auto open = std::ranges::find_if(rows, &Region::unfinished);
        if (open != rows.end() && !recording.ranks) add(unfinished_note(*open));
    }
    std::ranges::for_each(recording.notes, add);
    return notes;
}

std::string label_of(const Event& event) {
    if (event.state == State::unsupported) return "not supported";
    std::string label{name_of(event.origin)};
    if (event.origin == Origin::scaled) label += fmt::format(" from {:.1f}%", 100 * event.coverage);
    if (event.perturbed) label += ", perturbed";
    return event.state == State::incomplete ? label + ", incomplete" : label;
}

std::string label_of(const Recording& recording, std::size_t profile_column) {
    const Profile& profile = require_profile(recording);
    const Event& event = at(recording.events, profile.events[profile_column]);
    if (profile.samples.empty()) return label_of(event);
    return event.state == State::incomplete ? "sampled, incomplete" : "sampled";
}

std::string caption_of(const Event& event) {
    return fmt::format("{}{} ({})", core::printable(event.name),
                       event.unit.empty() ? "" : " in " + core::printable(event.unit),
                       label_of(event));
}

std::string thread_of(const Region& region) {
    return region.thread == 0
               ? fmt::format("others-in-{}", region.process)
               : fmt::format("{}-{}", core::printable(region.thread_name), region.thread);
}

const std::string& name_of(const Frame& frame, const Profile& profile) {
    static const std::string folded = smaller_calls;
    return frame.function != none ? at(profile.functions, frame.function).name : folded;
}

std::string file_name(const std::string& path) {
    return core::printable(path.substr(path.rfind('/') + 1));
}

std::vector<Event> profiled_events(const Recording& recording) {
    std::vector<Event> events;
    for (const Index event : require_profile(recording).events)
        events.push_back(at(recording.events, event));
    return events;
}

std::size_t column_of(std::span<const Event> events, const std::optional<std::string>& name) {
    const auto found = std::ranges::find_if(events, [&](const Event& event) {
        return name ? core::same_name(event.name, core::trimmed(*name))
                    : event.state == State::counted;
    });
    if (found != events.end()) return static_cast<std::size_t>(found - events.begin());
    if (!name && !events.empty()) return 0;
    std::vector<std::string> names;
    for (const Event& event : events) names.push_back(core::printable(event.name));
    core::Refusal{Status::invalid,
                  "that part of the file has no event " + core::quote(name.value_or("")),
                  fmt::format("record it, or choose from: {}", fmt::join(names, ", "))}
        .raise();
}

const Profile& require_profile(const Recording& recording) {
    if (recording.profile) return *recording.profile;
    core::Refusal{Status::invalid, "the file has no profile", "make one with `tallis record`"}
        .raise();
}

void require_counted(const Event& event) {
    if (event.state == State::counted) return;
    throw Error{Status::incomplete, core::quote(event.name) +
                                        " has no complete count, and this format cannot say so: " +
                                        core::printable(event.note)};
}

}  // namespace tallis::report
