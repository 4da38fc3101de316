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

std::string time_now() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    std::tm parts{};
    std::array<char, 32> seconds{};
    std::strftime(seconds.data(), seconds.size(), "%FT%T.", gmtime_r(&now.tv_sec, &parts));
    return seconds.data() + std::to_string(1'000'000 + now.tv_nsec / 1000).substr(1) + 'Z';
}

Moment moment_of(const std::string& time) {
    std::tm parts{};
    const char* rest = strptime(time.c_str(), "%FT%T", &parts);
    if (rest == nullptr) return {};
    Moment moment{std::chrono::seconds{timegm(&parts)}};
    if (*rest != '.') return moment;
    for (int worth = 100'000; *++rest >= '0' && *rest <= '9'; worth /= 10)
        moment += std::chrono::microseconds{worth * (*rest - '0')};
    return moment;
}

std::string to_the_second(const std::string& time) {
    const std::size_t point = time.find('.');
    return point == std::string::npos ? time : time.substr(0, point) + 'Z';
}

Moment end_of(const Recording& recording) {
    if (!recording.ended.empty()) return moment_of(recording.ended);
    const std::int64_t elapsed_ns = recording.runs.empty() ? 0 : recording.runs[0].elapsed_ns;
    return moment_of(recording.started) + std::chrono::microseconds{elapsed_ns / 1000};
}

Recording begin_recording(std::vector<std::string> command) {
    return {.tallis = TALLIS_VERSION,
            .started = time_now(),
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
