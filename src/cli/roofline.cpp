#include "cli/roofline.hpp"

#include <map>

#include "report/views/labels.hpp"
#include "report/views/sums.hpp"

namespace tallis::cli {
namespace {

using report::Counts;
using report::Event;

// The time of a function is then known to about a fifth.
constexpr std::int64_t fewest_samples = 25;

class Kernels {
public:
    void use(std::span<const Event> events) {
        columns_.clear();
        for (const char* name : roofline_events) {
            const std::size_t column = report::column_of(events, name);
            if (events[column].state == report::State::counted) columns_.push_back(column);
        }
    }

    void add(const char* kind, const std::string& name, const Counts& counts,
             std::int64_t native_ns) {
        if (columns_.size() != roofline_events.size()) return;
        const report::Kernel kernel{kind, name, counts[columns_[0]],
                                    counts[columns_[1]] + counts[columns_[2]], native_ns};
        if (kernel.operations > 0 && kernel.bytes > 0 && native_ns > 0) found.push_back(kernel);
    }

    std::vector<report::Kernel> found;

private:
    std::vector<std::size_t> columns_;
};

void add_regions(Kernels& kernels, const report::Regions& exact, const report::Regions& native) {
    const report::RegionSums timed = sum_regions(native);
    std::map<std::string, const report::Region*> times;
    for (std::size_t row = 0; row < timed.rows.size(); ++row)
        times[timed.path(row)] = &timed.rows[row];
    kernels.use(exact.events);
    const report::RegionSums sums = sum_regions(exact);
    for (std::size_t row = 0; row < sums.rows.size(); ++row) {
        const report::Region& region = sums.rows[row];
        const report::Region* time = times[sums.path(row)];
        if (time != nullptr && !time->incomplete && !region.incomplete &&
            time->calls == region.calls)
            kernels.add("region", sums.path(row), region.inclusive, time->inclusive[0]);
    }
}

std::map<std::string, Counts> by_name(const report::Profile& profile) {
    std::map<std::string, Counts> sums;
    for (const report::Function& function : profile.functions)
        report::add_counts(sums[function.name], function.self);
    return sums;
}

}  // namespace

std::vector<report::Kernel> kernels_of(const report::Recording& exact,
                                       const report::Recording& native) {
    Kernels kernels;
    kernels.use(exact.events);
    Counts totals;
    for (const Event& event : exact.events) totals.push_back(event.totals[0]);
    if (native.events[0].state == report::State::counted)
        kernels.add("program", "the whole program", totals, native.events[0].totals[0]);
    if (exact.regions && native.regions) add_regions(kernels, *exact.regions, *native.regions);
    if (exact.profile && native.profile) {
        kernels.use(profiled_events(exact));
        const std::int64_t period = sum_profile(*native.profile)[0] / native.profile->samples[0];
        const std::map<std::string, Counts> times = by_name(*native.profile);
        for (const auto& [name, counts] : by_name(*exact.profile)) {
            const auto time = times.find(name);
            if (time != times.end() && time->second[0] >= fewest_samples * period)
                kernels.add("function", name, counts, time->second[0]);
        }
    }
    return std::move(kernels.found);
}

}  // namespace tallis::cli
