#include "cli/counting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <climits>

#include "core/description.hpp"
#include "core/text.hpp"
#include "sources/perf/places.hpp"
#include "sources/perf/pmus.hpp"
#include "sources/registry.hpp"

namespace tallis::cli {
namespace {

[[noreturn]] void raise_invalid(std::string cause, std::string fix) {
    core::Refusal{Status::invalid, std::move(cause), std::move(fix)}.raise();
}

std::vector<int> numbers_in(const std::optional<std::string>& list, const char* option,
                            bool ranges) {
    if (!list) return {};
    const bool allowed = ranges || list->find('-') == std::string::npos;
    const auto numbers =
        core::parse_ranges(allowed ? *list : "", ranges ? sources::perf::most_cpus : INT_MAX);
    if (numbers && !numbers->empty()) return *numbers;
    raise_invalid(
        fmt::format("{} is {}", option, core::quote(*list)),
        ranges ? "give numbers and ranges, as in 0,2-3" : "give ids, separated by commas");
}

core::SetOptions set_options(const StatOptions& options) {
    core::SetOptions set{
        .target{.multiplex = true}, .method = options.method, .keep_refused = true};
    core::Attachment& attachment = set.target.attachment;
    attachment = {.threads = numbers_in(options.threads, "--tid", false),
                  .processes = numbers_in(options.processes, "--pid", false),
                  .cpus = numbers_in(options.cpus, "--cpu", true),
                  .with_children = options.name && options.processes};
    if (attachment.cpus.empty() && (options.all_cpus || options.cgroups))
        attachment.cpus = sources::perf::online_cpus();
    sources::perf::require_present(attachment);
    if (options.per_cpu && attachment.cpus.empty())
        raise_invalid("--no-aggr shows each CPU, and none is being counted", "add -a or -C");
    if (attachment.empty()) {
        if (options.command.empty()) raise_invalid("no command to count", "tallis stat -- COMMAND");
        set.target.command = options.run;
        set.target.command->may_be_joined = options.name.has_value();
        set.target.command->read_while_running =
            options.interval_ms != 0 || options.delay_ms != 0 || options.name;
    }
    if (options.model) set.target.model = true;
    if (!options.run.stable && !options.run.per_thread && !options.model) return set;
    if (options.method == Method::hardware)
        raise_invalid("--stable, --model and --per-thread need exact counting",
                      "drop --method hardware");
    set.method = Method::exact;
    return set;
}

std::string subject_of(const StatOptions& options, const core::Attachment& attachment) {
    if (!attachment.processes.empty())
        return fmt::format("process {}", fmt::join(attachment.processes, ","));
    if (!attachment.threads.empty())
        return fmt::format("thread {}", fmt::join(attachment.threads, ","));
    if (attachment.cpus.empty()) return "";
    return options.cpus ? "CPU " + core::printable(*options.cpus) : "all CPUs";
}

void add_default_events(core::EventSet& events) {
    const auto counts = [&](const char* event) {
        return !describe(sources::catalogue(), event, events.options()).refusal;
    };
    const core::Target& target = events.options().target;
    // The first perf event on an idle system stalls for an RCU grace period, many times as long as
    // the rest of start-up. So perf serves these three only where the PMU is opened anyway, or
    // where nothing else can.
    const bool uses_pmu = counts("perf:::instructions");
    const bool uses_perf = uses_pmu || !target.command || target.command->read_while_running;
    const char* clock = target.attachment.cpus.empty() ? "task-clock" : "cpu-clock";
    for (const std::string event : {clock, "context-switches", "page-faults"})
        uses_perf ? events.add(event) : events.add_formula(event, "usage:::" + event);
    if (uses_pmu && counts("cycles")) events.add("cycles");
    events.add("instructions,branches");
    if (uses_pmu && counts("branch-misses")) events.add("branch-misses");
}

void add_events(core::EventSet& events, const StatOptions& options,
                std::span<const report::MetricFormula> metrics) {
    if (options.event_lists.empty() && metrics.empty()) add_default_events(events);
    for (const std::string& list : options.event_lists) events.add(list);
    constexpr std::array details{"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
                                 "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-"
                                 "misses,iTLB-loads,iTLB-load-misses",
                                 "L1-dcache-prefetches,L1-dcache-prefetch-misses"};
    for (std::size_t level = 0; level < std::min<std::size_t>(options.detail, details.size());
         ++level)
        events.add(details.at(level));
    for (const report::MetricFormula& metric : metrics) {
        for (const std::string& input : metric.inputs())
            if (input != report::elapsed_term && !events.contains(input)) events.add(input);
    }
    // A metric is shown beside events, so one of numbers and the clock alone needs this.
    if (!metrics.empty() && events.size() == 0) events.add("duration_time");
}

// As in perf: one cgroup is for all the events, and several are for one event each, in order.
std::vector<std::pair<std::string, StatOptions>> split_by_cgroup(const StatOptions& options) {
    std::string_view names = options.cgroups ? std::string_view{*options.cgroups} : "";
    if (options.cgroups && core::trimmed(names).empty())
        raise_invalid("--cgroup names none", "give a folder under /sys/fs/cgroup");
    if (names.find(',') == std::string_view::npos)
        return {{std::string{core::trimmed(names)}, options}};
    std::vector<std::pair<std::string, StatOptions>> shares;
    for (const std::string& list : options.event_lists) {
        for (const std::string_view event : core::split_event_list(list))
            shares.emplace_back("", StatOptions{.event_lists{std::string{event}}});
    }
    if (std::ssize(shares) != std::count(names.begin(), names.end(), ',') + 1 ||
        options.detail != 0 || !options.metric_groups.empty())
        raise_invalid("several cgroups need one event each",
                      "write -e cycles,cycles -G a,b, without -d or -M");
    for (auto& share : shares) share.first = core::take_until(names, ',');
    return shares;
}

// A zombie is still listed, and so is a process whose first thread has ended before the others.
bool thread_runs(const std::string& folder) {
    const std::string status = core::read_file(folder + "/stat").value_or("");
    const std::size_t name_end = status.rfind(") ");
    return name_end != std::string::npos && status[name_end + 2] != 'Z' &&
           status[name_end + 2] != 'X';
}

}  // namespace

Counting::Part::Part(report::Label own_label, const core::SetOptions& options)
    : label{std::move(own_label)}, events{sources::catalogue(), options} {}

Counting::Counting(const StatOptions& options, std::span<const report::MetricFormula> metrics) {
    core::SetOptions set = set_options(options);
    core::Attachment& attachment = set.target.attachment;
    subject_ = subject_of(options, attachment);
    const std::vector<int> labels = options.per_cpu ? attachment.cpus : std::vector{-1};
    cpus_apart_ = labels.size();
    for (const auto& [cgroup, share] : split_by_cgroup(options)) {
        attachment.cgroup = cgroup;
        for (const int cpu : labels) {
            if (options.per_cpu) attachment.cpus = {cpu};
            add_events(parts_.emplace_back(report::Label{cpu, cgroup}, set).events, share, metrics);
        }
    }
    if ((options.run.stable || options.run.per_thread) && first().method() != Method::exact) {
        raise_invalid("--stable and --per-thread act on exact events, and none is being counted",
                      "add one, such as -e instructions; `tallis doctor` says if that works here");
    }
}

bool Counting::has_ended() const {
    const core::Attachment& attachment = first().options().target.attachment;
    for (const pid_t thread : attachment.threads)
        if (thread_runs(fmt::format("/proc/{0}/task/{0}", thread))) return false;
    for (const pid_t process : attachment.processes) {
        const std::string folder = fmt::format("/proc/{}/task/", process);
        if (thread_runs(folder + std::to_string(process)) || core::list_folder(folder).size() > 1)
            return false;
    }
    return attachment.cpus.empty();
}

void Counting::start() {
    // A session counts one run of a command.
    if (std::exchange(has_run_, true))
        for (Part& part : parts_) part.events.configure(part.events.options());
    if (parts_.size() > 1)
        for (Part& part : parts_) part.events.prepare();
    for (Part& part : parts_) part.events.start();
}

void Counting::stop() {
    for (Part& part : parts_) part.events.stop();
}

void Counting::move_to(report::Summary& summary, std::chrono::nanoseconds elapsed) {
    std::vector<std::vector<core::Result>> taken;
    for (Part& part : parts_) taken.push_back(part.events.take_results());
    // As in perf, each event has its CPUs together.
    std::vector<core::Result> results;
    std::vector<report::Label> labels;
    for (std::size_t begin = 0; begin < parts_.size(); begin += cpus_apart_) {
        const std::span cpus{&taken[begin], cpus_apart_};
        const std::size_t events =
            std::ranges::max(cpus, {}, &std::vector<core::Result>::size).size();
        for (std::size_t event = 0; event < events; ++event) {
            for (std::size_t part = begin; part < begin + cpus_apart_; ++part) {
                if (event >= taken[part].size()) continue;
                results.push_back(std::move(taken[part][event]));
                labels.push_back(parts_[part].label);
            }
        }
    }
    summary.add_run(results, elapsed, labels);
}

}  // namespace tallis::cli
