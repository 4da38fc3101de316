#include "control/job_counters.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/descendants.hpp"

namespace tallis::control {
namespace {

std::vector<core::Result> zeroed(std::vector<core::Result> results) {
    for (core::Result& result : results) {
        if (result.instant) continue;
        Reading& reading = result.reading;
        reading = {.name = reading.name,
                   .unit = reading.unit,
                   .origin = reading.origin == Origin::scaled ? Origin::measured : reading.origin};
        result.running_ns = 0;
    }
    return results;
}

double enabled_ns(const core::Result& result) {
    const double coverage = result.reading.coverage;
    return coverage > 0 ? static_cast<double>(result.running_ns) / coverage : 0;
}

void add_period(core::Result& total, const core::Result& period) {
    if (period.instant) {
        total = period;
        return;
    }
    Reading& sum = total.reading;
    const Reading& part = period.reading;
    const double enabled = enabled_ns(total) + enabled_ns(period);
    total.running_ns += period.running_ns;
    sum.value = core::Tally::wrapping_sum(sum.value, part.value);
    sum.coverage = std::min(sum.coverage, part.coverage);
    if (sum.coverage < 1 && enabled > 0)
        sum.coverage = std::min(1.0, static_cast<double>(total.running_ns) / enabled);
    sum.origin = std::max(sum.origin, part.origin);
    sum.perturbed = sum.perturbed || part.perturbed;
    if (part.incomplete && !std::exchange(sum.incomplete, true)) sum.missed = part.missed;
}

core::SetOptions options_after(const core::EventSet& first) {
    core::SetOptions options = first.options();
    options.keep_refused = false;
    if (first.method() == Method::exact) options.method = Method::exact;
    if (options.target.command) {
        // A shell may have left us children, as it does for `2> >(tee log)`.
        options.target.command->running = {first.launcher(),
                                           core::Descendants{std::array{getpid()}}.find()};
    }
    return options;
}

}  // namespace

JobCounters::JobCounters(const core::Catalogue& catalogue, core::EventSet& first,
                         std::string subject, bool paused)
    : catalogue_{catalogue},
      later_options_{options_after(first)},
      events_{&first},
      held_{.subject = std::move(subject),
            .counting = !paused,
            .method = first.method(),
            .results = zeroed(first.results())},
      started_{Clock::now()} {}

Reply JobCounters::answer(const Request& request) {
    if (is_destroyed()) {
        core::Refusal{Status::no_job, "the job's counters have been destroyed",
                      "use `stop` for counters that you will need again"}
            .raise();
    }
    switch (request.action) {
        case Action::describe: break;
        case Action::set: program(request); break;
        case Action::start: start(); break;
        case Action::stop: stop(); break;
        case Action::read: return read();
        case Action::reset: reset(); break;
        case Action::destroy: release(); break;
    }
    return held_;
}

Reply JobCounters::finish() {
    release();
    return read();
}

void JobCounters::program(const Request& request) {
    core::SetOptions options = later_options_;
    if (request.model) options.target.model = true;
    auto events = std::make_unique<core::EventSet>(catalogue_, options);
    events->add(request.events);
    std::vector<core::Result> zeros = events->results();
    events->start();
    held_.results = std::move(zeros);
    held_.elapsed = {};
    held_.counting = false;
    // A translated job stays so, whatever its events.
    if (held_.method != Method::exact) held_.method = events->method();
    events_->stop();
    later_ = std::move(events);
    events_ = later_.get();
    is_reprogrammed_ = true;
}

void JobCounters::start() {
    if (std::exchange(held_.counting, true)) return;
    events_->reset();
    started_ = Clock::now();
}

void JobCounters::stop() {
    held_ = read();
    held_.counting = false;
}

void JobCounters::reset() {
    held_.results = zeroed(std::move(held_.results));
    held_.elapsed = {};
    if (std::exchange(held_.counting, false)) start();
}

void JobCounters::release() {
    if (is_destroyed()) return;
    stop();
    std::exchange(events_, nullptr)->stop();
    later_.reset();
}

Reply JobCounters::read() const {
    Reply reply = held_;
    if (!reply.counting) return reply;
    const std::vector<core::Result> period = events_->results();
    reply.elapsed += Clock::now() - started_;
    for (std::size_t event = 0; event < period.size(); ++event)
        add_period(reply.results[event], period[event]);
    return reply;
}

}  // namespace tallis::control
