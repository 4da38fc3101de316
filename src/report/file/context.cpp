#include "report/file/context.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "core/text.hpp"
#include "core/topology.hpp"
#include "report/file/launcher.hpp"

namespace tallis::report {
namespace {

int cpu_level() {
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return 1;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return 2;
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") ? 4 : 3;
#else
    return 0;
#endif
}

}  // namespace

Machine this_machine() {
    utsname system{};
    uname(&system);
    return {.host = system.nodename,
            .processor = core::read_fields("/proc/cpuinfo")["model name"],
            .architecture = system.machine,
            .kernel = system.release,
            .cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
            .cpu_level = cpu_level()};
}

Recording begin_recording(std::vector<std::string> command) {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    std::array<char, 32> started{};
    std::strftime(started.data(), started.size(), "%FT%TZ", gmtime_r(&now, &parts));
    return {.tallis = TALLIS_VERSION,
            .started = started.data(),
            .command = std::move(command),
            .machine = this_machine(),
            .rank = launcher_rank()};
}

Event label_of(const core::Result& result) {
    const Reading& reading = result.reading;
    return {.name = reading.name,
            .unit = reading.unit,
            .state = result.refusal       ? State::unsupported
                     : reading.incomplete ? State::incomplete
                                          : State::counted,
            .note = result.refusal ? result.refusal->text() : reading.missed,
            .origin = reading.origin,
            .perturbed = reading.perturbed,
            .instant = result.instant,
            .coverage = reading.coverage,
            .of_machine = result.of_machine};
}

void widen_label(Event& event, const Event& other) {
    if (other.state > event.state) event.note = other.note;
    event.state = std::max(event.state, other.state);
    event.origin = std::max(event.origin, other.origin);
    event.perturbed = event.perturbed || other.perturbed;
    event.coverage = std::min(event.coverage, other.coverage);
}

void add_run(Recording& recording, std::span<const core::Result> results, const Run& run) {
    for (std::size_t index = 0; index < results.size(); ++index) {
        const Event label = label_of(results[index]);
        if (recording.runs.empty()) recording.events.push_back(label);
        widen_label(recording.events[index], label);
        recording.events[index].totals.push_back(results[index].reading.value);
    }
    recording.runs.push_back(run);
}

void spoil_regions(Recording& recording, const std::string& note) {
    if (!recording.regions) return add_note(recording, note);
    for (Event& event : recording.regions->events)
        widen_label(event, {.state = State::incomplete, .note = note});
}

void add_note(Recording& recording, const std::string& note) {
    if (std::ranges::count(recording.notes, note) == 0) recording.notes.push_back(note);
}

}  // namespace tallis::report
