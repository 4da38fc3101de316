#include "core/tally.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

namespace tallis::core {
namespace {

constexpr Reason never_scheduled{"the PMU never had a counter free for it",
                                 "count fewer events at once, or for longer"};
constexpr Reason had_to_share{"another set or program took its PMU counters for part of the time",
                              "stop that one, or turn on multiplexing to accept a scaled value"};
constexpr Reason undefined_formula{"its formula divides by zero or leaves 64 bits",
                                   "count its terms, and combine them yourself"};
constexpr Reason not_per_thread{"only exact events are kept for each thread", "see the total"};

bool same_counter(const Counter& left, const Counter& right) {
    // A CPU event counts user mode unless told otherwise.
    const auto modes = [](const NativeEvent& event) {
        const bool implied = event.method != Method::automatic && event.modes == Modes::unspecified;
        return implied ? Modes::user : event.modes;
    };
    return left.source == right.source && left.event.code == right.event.code &&
           modes(left.event) == modes(right.event) && left.event.group == right.event.group;
}

// Only the PMU's events take turns, so braces mean nothing to the others.
Counter grouped(Counter counter, const Request& request) {
    if (counter.event.method == Method::hardware) counter.event.group = request.group;
    return counter;
}

std::size_t index_of(const Counter& counter, std::span<const Counter> counters) {
    std::size_t index = 0;
    while (index < counters.size() && !same_counter(counters[index], counter)) ++index;
    return index;
}

// Each once, source by source. The source of CPU events comes last, so that it starts last, stops
// first, and sees the least of the other sources' work.
std::vector<Counter> counters_of(std::span<const Request> requests, Method method) {
    std::vector<Counter> counters;
    std::string_view cpu_source;
    for (const Request& request : requests) {
        const Recipe& recipe = request.definition.under(method);
        if (recipe.refusal) continue;
        for (const Counter& term : recipe.counters) {
            const Counter counter = grouped(term, request);
            if (index_of(counter, counters) == counters.size()) counters.push_back(counter);
            if (counter.event.method != Method::automatic && !counter.event.is_timed)
                cpu_source = counter.source->name();
        }
        if (counters.size() > most_counters) {
            Refusal{Status::conflict,
                    "a set holds at most " + std::to_string(most_counters) + " native events",
                    "use several sets"}
                .raise();
        }
    }
    const auto rank = [&](const Counter& counter) {
        return std::pair{counter.source->name() == cpu_source, counter.source->name()};
    };
    std::stable_sort(counters.begin(), counters.end(),
                     [&](const Counter& a, const Counter& b) { return rank(a) < rank(b); });
    return counters;
}

}  // namespace

Tally::Tally(std::span<const Request> requests, Method method, const Target& target)
    : multiplex_{target.multiplex} {
    const std::vector<Counter> counters = counters_of(requests, method);
    baseline_.resize(counters.size());
    open_sessions(counters, target);

    std::vector<bool> has_handler(counters.size());
    for (const Request& request : requests) {
        const Recipe& recipe = request.definition.under(method);
        Slot& slot = slots_.emplace_back();
        slot.steps = recipe.refusal ? std::vector<Step>(1) : recipe.steps;
        for (Step& step : slot.steps) {
            if (step.operation != Operation::term) continue;
            const Counter& term = recipe.counters[static_cast<std::size_t>(step.operand)];
            slot.counter = index_of(grouped(term, request), counters);
            step.operand = static_cast<std::int64_t>(slot.counter);
        }
        if (slot.steps.size() == 1 && slot.steps[0].operation == Operation::term)
            slot.steps.clear();
        if (request.overflow_period == 0) continue;
        if (has_handler[slot.counter]) {
            Refusal{Status::conflict,
                    quote(request.definition.name) +
                        " is a second name for a counter that has "
                        "an overflow handler",
                    "keep one of the two handlers"}
                .raise();
        }
        if (method_ == Method::exact && counters[slot.counter].event.method != Method::exact) {
            Refusal{Status::conflict,
                    quote(request.definition.name) +
                        " overflows by a signal, whose return exact events would count",
                    "put the handler on an exact event"}
                .raise();
        }
        has_handler[slot.counter] = true;
        set_overflow(request, slots_.size() - 1);
    }
    if (parts_.size() == 1 && parts_[0].session->fast_reader() != nullptr)
        biases_.resize(slots_.size());
    choose_fast_reader();
}

void Tally::choose_fast_reader() noexcept {
    fast_reader_ = nullptr;
    if (biases_.empty()) return;
    for (std::size_t event = 0; event < slots_.size(); ++event) {
        const Slot& slot = slots_[event];
        if (!slot.steps.empty() || slot.counter != event || baseline_[event].missed != nullptr)
            return;
        biases_[event] = static_cast<std::uint64_t>(slot.offset) - baseline_[event].count;
    }
    fast_reader_ = parts_[0].session->fast_reader();
}

void Tally::open_sessions(std::span<const Counter> counters, Target target) {
    target.translated = !counters.empty() && counters.back().event.method == Method::exact;
    for (std::size_t next = 0; next < counters.size();) {
        const std::size_t first = next;
        const Source* source = counters[first].source;
        std::vector<NativeEvent> events;
        for (; next < counters.size() && counters[next].source == source; ++next) {
            events.push_back(counters[next].event);
            instant_[next] = events.back().instant;
            real_[next] = events.back().real;
            if (events.back().method != Method::automatic) method_ = events.back().method;
        }
        // A sample of translated code would show the code cache, and not the program.
        Target own = target;
        if (own.command && counters.back().event.method == Method::exact && next < counters.size())
            own.command->profile = ProfileKind::none;
        parts_.push_back({source->open(events, own), first, events.size()});
    }
}

void Tally::set_overflow(const Request& request, std::size_t event) {
    const std::size_t counter = slots_[event].counter;
    const OverflowCallback callback = std::bind_front(request.overflow_handler, event);
    for (const Part& part : parts_) {
        if (counter < part.first || counter >= part.first + part.count) continue;
        part.session->call_every(counter - part.first, request.overflow_period, callback);
    }
}

void Tally::prepare() {
    for (const Part& part : parts_) part.session->prepare();
}

void Tally::sample_for_reset(Samples& now, std::span<const std::int64_t> values) noexcept {
    for (const Part& part : parts_) {
        part.session->forget_misses();
        for (std::size_t event = 0; event < values.size(); ++event) {
            const Slot& slot = slots_[event];
            if (slot.steps.empty() && slot.counter - part.first < part.count)
                part.session->write(slot.counter - part.first, values[event]);
        }
        part.session->read_for_reset({&now[part.first], part.count});
    }
}

void Tally::rebase(const Samples& now, std::span<const std::int64_t> values) noexcept {
    for (std::size_t counter = 0; counter < baseline_.size(); ++counter)
        baseline_[counter] = instant_[counter] ? Sample{} : now[counter];
    for (const Part& part : parts_) part.session->rebase({&baseline_[part.first], part.count});
    for (std::size_t event = 0; event < slots_.size(); ++event) {
        Slot& slot = slots_[event];
        const bool keeps_value =
            !values.empty() &&
            !(slot.steps.empty() && (instant_[slot.counter] || real_[slot.counter]));
        slot.offset = keeps_value ? values[event] : 0;
    }
    choose_fast_reader();
}

char* const* Tally::about_to_execute(const char* path, char* const* environment) const {
    for (const Part& part : parts_) environment = part.session->environment_for(path, environment);
    for (const Part& part : parts_) part.session->about_to_execute();
    return environment;
}

void Tally::execute_failed() const noexcept {
    for (const Part& part : parts_) part.session->execute_failed();
}

Launcher* Tally::launcher() const {
    return parts_.empty() ? nullptr : parts_.back().session->launcher();
}

void Tally::sample_thread(const ThreadSamples& thread, Samples& now) const {
    now.fill({0, 0, 0, &not_per_thread});
    std::copy(thread.samples.begin(), thread.samples.end(), &now[parts_.back().first]);
}

std::int64_t Tally::sum(std::size_t event, std::int64_t left, std::int64_t right) const noexcept {
    if (!slots_[event].steps.empty() || !real_[slots_[event].counter])
        return wrapping_sum(left, right);
    return std::bit_cast<std::int64_t>(std::bit_cast<double>(left) + std::bit_cast<double>(right));
}

Value Tally::extrapolate(Value value, std::uint64_t enabled_ns) const noexcept {
    value.coverage = static_cast<double>(value.running_ns) / static_cast<double>(enabled_ns);
    if (multiplex_ && value.running_ns != 0)
        value.number = std::llround(static_cast<double>(value.number) / value.coverage);
    else if (value.missed == nullptr)
        value.missed = value.running_ns == 0 ? &never_scheduled : &had_to_share;
    return value;
}

Value Tally::derive(const Slot& slot, const Samples& now) const noexcept {
    Value result;
    const auto number = evaluate(slot.steps, [&](std::size_t counter) {
        const Value term = counter_value(counter, now);
        if (result.missed == nullptr) result.missed = term.missed;
        result.coverage = std::min(result.coverage, term.coverage);
        result.running_ns = std::max(result.running_ns, term.running_ns);
        return term.number;
    });
    if (!number && result.missed == nullptr) result.missed = &undefined_formula;
    result.number = number.value_or(0);
    // Terms extrapolated from different slices of time can leave a difference below zero.
    if (result.coverage < 1) result.number = std::max<std::int64_t>(result.number, 0);
    return result;
}

}  // namespace tallis::core
