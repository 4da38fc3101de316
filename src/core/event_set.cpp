#include "core/event_set.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace tallis::core {
namespace {

constexpr Reason started_before_fork{"the set was started in the parent of this process",
                                     "stop, reset and start it again after the fork"};
constexpr Reason start_failed{"the set failed to start", "see the error of that call"};

[[noreturn, gnu::noinline]] void raise_running() {
    Refusal{Status::running, "the set is running", "stop it first"}.raise();
}

[[noreturn]] void raise_rival(Method method) {
    Refusal{Status::conflict,
            method == Method::exact
                ? "this set needs translation, and a running set would count that with the PMU"
                : "this set needs the PMU, which would count the translator of a running set",
            "stop the other set first, or give both one method (TALLIS_METHOD=exact)"}
        .raise();
}

// An attachment may take in any thread of this process.
Territory territory_of(const Target& target) {
    return Territory{target.attachment.empty() ? target.scope : Scope::process};
}

}  // namespace

void EventSet::add(std::string_view list) {
    const std::vector<std::string_view> names = split_event_list(list);
    if (names.empty())
        Refusal{Status::invalid, "the event list is empty", "name at least one event"}.raise();
    require_room(names.size());
    const Method asked = requests_.empty() ? options_.asked_method() : asked_;
    std::vector<Request> requests = requests_;
    for (const std::string_view name : names) {
        if (!name.starts_with('{')) {
            requests.push_back({catalogue_.define(name, "", asked, options_.target)});
            continue;
        }
        const std::vector<std::string> members = split_event_group(name);
        require_room(requests.size() - size() + members.size());
        ++last_group_;
        for (const std::string& member : members) {
            requests.push_back({.definition = catalogue_.define(member, "", asked, options_.target),
                                .group = last_group_});
        }
    }
    require_room(requests.size() - size());
    adopt(std::move(requests), options_, asked);
}

void EventSet::add_formula(std::string_view name, std::string_view formula) {
    if (trimmed(name).empty() || trimmed(formula).empty())
        Refusal{Status::invalid, "a derived event lacks its name or formula", "give both"}.raise();
    require_room(1);
    const Method asked = requests_.empty() ? options_.asked_method() : asked_;
    std::vector<Request> requests = requests_;
    requests.push_back({catalogue_.define(name, formula, asked, options_.target)});
    adopt(std::move(requests), options_, asked);
}

void EventSet::remove(std::size_t index) {
    require_index(index);
    std::vector<Request> requests = requests_;
    requests.erase(requests.begin() + static_cast<std::ptrdiff_t>(index));
    adopt(std::move(requests), options_, asked_);
}

void EventSet::configure(const SetOptions& options) {
    const Method asked = options.asked_method();
    std::vector<Request> requests = requests_;
    for (Request& request : requests) {
        const Definition& old = request.definition;
        request.definition = catalogue_.define(old.name, old.user_formula, asked, options.target);
    }
    adopt(std::move(requests), options, asked);
}

void EventSet::call_every(std::size_t index, std::uint64_t period, OverflowHandler handler) {
    require_index(index);
    if (period != 0 && !handler)
        Refusal{Status::invalid, "the overflow handler is null", "give a function"}.raise();
    std::vector<Request> requests = requests_;
    requests[index].overflow_period = period;
    requests[index].overflow_handler = std::move(handler);
    adopt(std::move(requests), options_, asked_);
}

bool EventSet::contains(std::string_view name) const {
    return std::any_of(requests_.begin(), requests_.end(), [&](const Request& request) {
        return same_name(request.definition.name, name);
    });
}

void EventSet::require_stopped() const {
    if (running()) raise_running();
}

void EventSet::require_index(std::size_t index) const {
    if (index < size()) return;
    Refusal{Status::invalid, "the set has no event " + std::to_string(index),
            "give an index below " + std::to_string(size())}
        .raise();
}

void EventSet::require_room(std::size_t events) const {
    if (size() + events <= most_events) return;
    Refusal{Status::invalid, "a set holds at most " + std::to_string(most_events) + " events",
            "use several sets"}
        .raise();
}

void EventSet::adopt(std::vector<Request> requests, const SetOptions& options, Method asked) {
    require_stopped();
    const Method chosen = choose_method(requests, asked);
    for (const Request& request : requests) {
        std::optional<Refusal> refusal = refusal_of(request, asked, chosen);
        if (!refusal || options.keep_refused) continue;
        refusal->cause = "cannot count " + quote(request.definition.name) + ": " + refusal->cause;
        refusal->raise();
    }
    tally_ = Tally{requests, chosen, options.target};
    requests_ = std::move(requests);
    options_ = options;
    asked_ = asked;
    chosen_ = chosen;
    state_ = State::stopped;
    has_counted_ = perturbed_ = false;
    missed_ = nullptr;
}

void EventSet::prepare() {
    require_stopped();
    territory_ = territory_of(options_.target);
    tally_.prepare();
}

void EventSet::start() {
    require_stopped();
    bool has_claim = false;
    try {
        territory_ = territory_of(options_.target);
        if (method() != Method::automatic && !territory_.claim(method())) join_other_method();
        has_claim = true;
        generation_ = fork_generation();
        watch_translation();
        tally_.start();
    } catch (...) {
        if (has_claim) release_method();
        fail_to_start();
    }
    has_counted_ = true;
    state_ = State::running;
}

void EventSet::fail_to_start() {
    state_ = State::failed_to_start;
    missed_ = &start_failed;
    try {
        throw;
    } catch (const Error& error) {
        start_error_ = std::string{start_failed.cause} + ": " + error.what();
        if (start_error_.ends_with('.')) start_error_.pop_back();
        start_failure_ = {start_error_, ""};
        missed_ = &start_failure_;
        throw;
    }
}

// The other method is at work. Join it, unless that would mix two origins in one value.
void EventSet::join_other_method() {
    const Method other = method() == Method::exact ? Method::hardware : Method::exact;
    const auto refused = [&](const Request& request) {
        return refusal_of(request, other, other).has_value();
    };
    if (asked_ != Method::automatic || has_counted_ ||
        std::any_of(requests_.begin(), requests_.end(), refused))
        raise_rival(method());
    tally_ = Tally{requests_, other, options_.target};
    chosen_ = other;
    if (!territory_.claim(other)) raise_rival(other);
}

void EventSet::release_method() noexcept {
    if (method() != Method::automatic) territory_.release(method());
}

void EventSet::stop() noexcept {
    if (running()) {
        tally_.stop();
        perturbed_ = perturbed();
        missed_ = common_miss();
        release_method();
    }
    state_ = State::stopped;
}

const Reason* EventSet::common_miss() const noexcept {
    return running() && generation_ != fork_generation() ? &started_before_fork : missed_;
}

void EventSet::watch_translation() noexcept {
    perturbed_ = perturbed_ || method() == Method::exact;
    if (perturbed_) return;
    translations_seen_ = territory_.translations_begun();
    perturbed_ = territory_.uses(Method::exact) || options_.target.joins_translated_command();
}

bool EventSet::perturbed() const noexcept {
    return perturbed_ || (running() && territory_.translations_begun() != translations_seen_);
}

const Reason* EventSet::read(std::span<std::int64_t> values) const noexcept {
    Samples now;
    tally_.sample(now);
    const Reason* const common = common_miss();
    const Reason* missed = common;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const Value value = tally_.value(index, now);
        values[index] = common == nullptr && value.missed == nullptr ? value.number : -1;
        if (missed == nullptr) missed = value.missed;
    }
    return missed;
}

const Reason* EventSet::accumulate(std::span<std::int64_t> sums) noexcept {
    Samples now;
    tally_.sample(now);
    if (const Reason* missed = common_miss()) return missed;
    for (std::size_t index = 0; index < sums.size(); ++index)
        if (const Reason* missed = tally_.value(index, now).missed) return missed;
    for (std::size_t index = 0; index < sums.size(); ++index)
        sums[index] = tally_.sum(index, sums[index], tally_.value(index, now).number);
    restart_from(now, {});
    return nullptr;
}

void EventSet::write(std::span<const std::int64_t> values) noexcept {
    Samples now;
    tally_.sample_for_reset(now, values);
    restart_from(now, values);
}

void EventSet::restart_from(const Samples& now, std::span<const std::int64_t> values) noexcept {
    tally_.rebase(now, values);
    has_counted_ = running() || !values.empty();
    perturbed_ = false;
    if (running()) watch_translation();
    // The caller of a failed start may believe that the set runs, so it must not read a clean 0.
    if (state_ != State::failed_to_start) missed_ = nullptr;
}

Result EventSet::result(std::size_t index, const Samples& now) const {
    const Definition& definition = requests_[index].definition;
    Result result{.reading{.name = definition.name, .unit = std::string{definition.unit}},
                  .refusal = refusal_of(requests_[index], asked_, chosen_)};
    if (result.refusal) return result;

    const Value value = tally_.value(index, now);
    const Reason* missed = common_miss() != nullptr ? common_miss() : value.missed;
    const Origin origin = definition.under(chosen_).origin();
    Reading& reading = result.reading;
    reading.value = value.number;
    reading.coverage = value.coverage;
    reading.origin = value.coverage < 1 ? std::max(origin, Origin::scaled) : origin;
    reading.perturbed = definition.under(chosen_).is_perturbable() && perturbed();
    reading.incomplete = missed != nullptr;
    if (missed != nullptr) reading.missed = missed->text();
    result.running_ns = value.running_ns;
    const Recipe& recipe = definition.under(chosen_);
    // A formula that only renames an event keeps its unit.
    if (reading.unit.empty() && recipe.steps.size() == 1 && !recipe.counters.empty())
        reading.unit = recipe.counters[0].event.unit;
    result.of_machine = std::ranges::any_of(recipe.counters,
                                            [](const auto& term) { return term.event.of_machine; });
    result.instant =
        recipe.is_instant() || (!recipe.counters.empty() && recipe.counters[0].event.real);
    return result;
}

std::vector<Result> EventSet::results() const {
    Samples now;
    tally_.sample(now);
    return results_at(now);
}

std::vector<Result> EventSet::take_results() {
    Samples now;
    tally_.sample(now);
    std::vector<Result> taken = results_at(now);
    restart_from(now, {});
    return taken;
}

std::vector<Result> EventSet::results_at(const Samples& now) const {
    std::vector<Result> results;
    for (std::size_t index = 0; index < size(); ++index) results.push_back(result(index, now));
    return results;
}

int EventSet::execute(const char* path, char* const* arguments, char* const* environment) const {
    environment = tally_.about_to_execute(path, environment);
    Launcher* launcher = tally_.launcher();
    if (launcher == nullptr) execve(path, arguments, environment);
    const int error = launcher != nullptr ? launcher->execute(path, arguments, environment) : errno;
    tally_.execute_failed();
    return error;
}

std::vector<ThreadResults> EventSet::thread_results() const {
    std::vector<ThreadResults> threads;
    Launcher* launcher = tally_.launcher();
    if (launcher == nullptr) return threads;
    for (const ThreadSamples& thread : launcher->threads()) {
        Samples now;
        tally_.sample_thread(thread, now);
        threads.push_back({thread.thread, thread.name, {}});
        for (std::size_t index = 0; index < size(); ++index) {
            const Recipe& recipe = requests_[index].definition.under(chosen_);
            if (!recipe.refusal && recipe.origin() != Origin::measured)
                threads.back().results.push_back(result(index, now));
        }
    }
    return threads;
}

}  // namespace tallis::core
