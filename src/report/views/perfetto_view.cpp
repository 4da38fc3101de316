// A trace in the JSON format that Perfetto and Chrome open.
#include <fmt/format.h>

#include <utility>

#include "core/refusal.hpp"
#include "report/json_string.hpp"
#include "report/views/labels.hpp"
#include "report/views/stacks.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

class Trace {
public:
    void add_timeline(const Recording& recording) {
        begin_process(recording.runs[0].perturbed ? "Counts in each interval (times are perturbed)"
                                                  : "Counts in each interval");
        for (std::size_t event = 0; event < recording.events.size(); ++event) {
            const Event& label = recording.events[event];
            const std::string name = json_string(label.name + " (" + label_of(label) + ')');
            std::int64_t begin_ns = 0;
            for (const Interval& interval : recording.timeline) {
                const std::string time = microseconds(std::exchange(begin_ns, interval.end_ns));
                if (const std::optional<std::int64_t>& count = interval.counts[event])
                    add(R"("ph":"C","name":{},"ts":{},"args":{{"value":{}}})", name, time, *count);
                else if (label.state != State::unsupported)
                    add(R"("ph":"i","name":{},"ts":{})", json_string(label.name + " <not counted>"),
                        time);
            }
        }
    }

    // There is no time for each call, so a tree is laid out as a flame graph as wide as the run.
    void add_stacks(const char* what, const Stacks& stacks, std::int64_t width_ns) {
        begin_process(fmt::format("{}: width is the share of {} ({}), not time", what, stacks.event,
                                  stacks.label));
        std::int64_t whole = 0;
        for (const Stacks::Node& node : stacks.nodes) whole += node.parent == none ? node.total : 0;
        const auto time_of = [&](std::int64_t count) {
            return static_cast<std::int64_t>(static_cast<long double>(count) / whole * width_ns);
        };
        std::vector<std::int64_t> next_free;
        std::int64_t roots = 0;
        for (const Stacks::Node& node : stacks.nodes) {
            std::int64_t& free = node.parent == none ? roots : at(next_free, node.parent);
            const std::int64_t begin = std::exchange(free, free + node.total);
            next_free.push_back(begin);
            if (node.total == 0) continue;
            add(R"("ph":"X","name":{},"ts":{},"dur":{},"args":{{"total":{},"self":{},"calls":{}}})",
                json_string(node.name), microseconds(time_of(begin)),
                microseconds(time_of(begin + node.total) - time_of(begin)), node.total, node.self,
                node.calls);
        }
    }

    std::string events;

private:
    static std::string microseconds(std::int64_t nanoseconds) {
        return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
    }

    template <typename... Values>
    void add(fmt::format_string<Values...> members, Values&&... values) {
        events += fmt::format(R"({0}{{"pid":{1},"tid":{1},{2}}})", events.empty() ? "\n" : ",\n",
                              process_, fmt::format(members, std::forward<Values>(values)...));
    }

    void begin_process(const std::string& name) {
        ++process_;
        add(R"("ph":"M","name":"process_name","args":{{"name":{}}})", json_string(name));
    }

    int process_ = 0;
};

}  // namespace

std::string perfetto_view(const Recording& recording, const ViewOptions& options) {
    const std::int64_t width_ns = recording.runs.empty()
                                      ? 1'000'000'000
                                      : std::max<std::int64_t>(recording.runs[0].elapsed_ns, 1);
    Trace trace;
    if (!recording.timeline.empty() && !recording.runs.empty()) trace.add_timeline(recording);
    if (recording.regions)
        trace.add_stacks("Regions", region_stacks(*recording.regions, options.event), width_ns);
    if (recording.profile)
        trace.add_stacks("Calls", call_stacks(recording, options.event), width_ns);
    if (trace.events.empty()) {
        core::Refusal{Status::invalid, "the file has no timeline, regions or profile",
                      "make one with `tallis record -I 10`"}
            .raise();
    }
    return fmt::format(R"({{"otherData":{{"command":{}}},"traceEvents":[{}]}})"
                       "\n",
                       json_string(title_of(recording)), trace.events);
}

}  // namespace tallis::report
