// tallis doctor: try each way of counting, and give the cause and the fix where one fails.
#include <fmt/core.h>
#include <sys/utsname.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "sources/registry.hpp"

namespace tallis::cli {
namespace {

// Really counts a command, since an event that opens may still count nothing.
bool examine(std::string_view title, const char* event, Method method, std::string& text) {
    core::EventSet events{
        sources::catalogue(),
        {.target{.command = core::CommandOptions{}}, .method = method, .keep_refused = true}};
    std::string finding;
    bool works = false;
    try {
        events.add(event);
        Command command{{"true"}};
        events.start();
        command.launch(events);
        command.wait();
        events.stop();
        const core::Result result = events.results().front();
        works = !result.refusal && !result.reading.incomplete;
        finding = result.refusal ? result.refusal->text() : result.reading.missed;
        if (works)
            finding = fmt::format("A run of `true` gave {} for {}.", result.reading.value, event);
    } catch (const std::runtime_error& error) {
        finding = error.what();
    }
    constexpr std::string_view fix = " Fix: ";
    if (const std::size_t at = finding.find(fix); at != std::string::npos)
        finding.replace(at, 1, "\n     ");
    text += fmt::format("\n{:<4} {}\n     {}\n", works ? "yes" : "no", title, finding);
    return works;
}

}  // namespace

int run_doctor() {
    utsname system{};
    uname(&system);
    std::string text = fmt::format("Tallis {} on {} {}, {}, as user {}\n", TALLIS_VERSION,
                                   system.sysname, system.release, system.machine, geteuid());
    const Method asked = core::method_from_environment();

    const bool exact = examine("Exact counting", "instructions", Method::exact, text);
    const bool hardware = examine("Hardware counters", "instructions", Method::hardware, text);
    examine("The kernel's software events", "perf:::page-faults", Method::hardware, text);
    examine("Events in kernel mode", "perf:::cpu-migrations", Method::hardware, text);
    examine("Times, faults and switches without perf", "usage:::page-faults", Method::hardware,
            text);

    const bool uses_pmu = hardware && asked != Method::exact;
    const bool counts = uses_pmu || (exact && asked != Method::hardware);
    text += counts ? fmt::format("\nCPU events are counted {}", uses_pmu ? "by the PMU" : "exactly")
                   : "\nCPU events cannot be counted";
    text += asked == Method::automatic ? ".\n"
                                       : fmt::format(", with TALLIS_METHOD={}.\n", name_of(asked));
    write_text(STDOUT_FILENO, text);
    return counts ? 0 : 1;
}

}  // namespace tallis::cli
