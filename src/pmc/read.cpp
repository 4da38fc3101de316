#include "pmc/read.hpp"

#include <deque>

#include "core/method.hpp"
#include "pmc/control_word.hpp"
#include "pmc/live_counter.hpp"
#include "pmc/pmc.hpp"
#include "sources/perf/encoder.hpp"
#include "sources/perf/plan.hpp"
#include "sources/perf/user_read.hpp"
#include "sources/registry.hpp"

namespace tallis::pmc {
namespace {

namespace perf = sources::perf;

perf_event_attr attributes_for(std::string_view event, int cpu) {
    const core::Recipe recipe =
        sources::catalogue().define(event, "", Method::hardware, {}).hardware;
    core::Refusal refusal{Status::unavailable, "it is not one counter of a core's PMU",
                          "name one that `tallis list --native` shows"};
    if (recipe.refusal) {
        refusal = *recipe.refusal;
    } else if (recipe.steps.size() == 1 && recipe.counters[0].event.method == Method::hardware) {
        const core::NativeEvent& native = recipe.counters[0].event;
        const perf::Encoding encoding = perf::encoder().encode(native.code);
        if (encoding.kind == perf::Kind::core)
            return attributes_of(encoding, part_on(encoding, cpu), native.modes);
    }
    refusal.cause = "cannot read " + core::quote(event) + ": " + refusal.cause;
    refusal.raise();
}

void report_control_word(Report& report, const perf_event_attr& attributes,
                         std::optional<RegisterState> state, const ModelRegisters& registers) {
    if (const auto word = control_word_for(attributes))
        report.word("control word asked for", *word, "computed; the kernel programs the register");
    for (const CounterAddresses& counter : CounterBank::of_this_cpu().counters())
        if (state && counter.number == state->number)
            return registers.report(report, "control word", counter.control);
    report.unknown("control word", state ? registers.obstacle() : why_no_user_reads());
}

void read_events(Report& report, std::string_view list, int cpu) {
    const std::vector<std::string_view> events = core::split_event_list(list);
    std::vector<perf_event_attr> attributes;
    std::deque<LiveCounter> counters;
    attributes.reserve(events.size());
    for (const std::string_view event : events) attributes.push_back(attributes_for(event, cpu));
    for (const perf_event_attr& one : attributes)
        counters.emplace_back(one, counters.empty() ? nullptr : &counters.front());

    // All are read before any is written down, so that they are of one moment.
    std::vector<std::optional<RegisterState>> states(counters.size());
    for (std::size_t index = 0; index < counters.size(); ++index)
        states[index] = counters[index].peek();
    if (!counters.empty() && !counters.front().count())
        perf::explain_failure(EBUSY, attributes[0], {}, {}).raise();

    const ModelRegisters registers{cpu};
    for (std::size_t index = 0; index < events.size(); ++index) {
        report.about(std::string{events[index]});
        if (const auto& state = states[index]) {
            report.text("register", register_name(state->number));
            report.word("value", state->raw,
                        "raw, " + std::to_string(state->width) + " bits in use");
            report.number("count", state->offset + perf::sign_extended(state->raw, state->width),
                          "since it was opened: the register plus the kernel's offset");
        } else {
            report.unknown("value", why_no_user_reads());
            report.number("count", counters[index].count().value_or(0),
                          "since it was opened, by read()");
        }
        report_control_word(report, attributes[index], states[index], registers);
    }
}

}  // namespace

void read_bank(Report& report, const CounterBank& bank, const ModelRegisters& registers,
               int counter) {
    const std::vector<CounterAddresses> all = bank.counters();
    if (counter < -1 || counter >= std::ssize(all)) {
        core::Refusal{Status::invalid,
                      "there is no counter " + std::to_string(counter) + ": this CPU shows " +
                          std::to_string(all.size()) + " as MSRs",
                      "leave the number out, or name events"}
            .raise();
    }
    if (all.empty()) {
        report.about("counters");
        report.unknown("values",
                       "this processor shows none as MSRs; name events to see those of a PMU.");
    }
    for (const CounterAddresses& addresses : all) {
        if (counter != -1 && &addresses != &all[static_cast<std::size_t>(counter)]) continue;
        report.about(register_name(addresses.number));
        registers.report(report, "value", addresses.value);
        registers.report(report, "control word", addresses.control);
    }
}

Report read(std::string_view events, int counter, int cpu) {
    return on_one_cpu(cpu, [=](Report& report, int chosen) {
        if (counter == -1) {
            report.about("time-stamp counter");
            if (may_read_time_stamp())
                report.word("value", read_time_stamp());
            else
                ModelRegisters{chosen}.report(report, "value", time_stamp_msr);
        }
        if (core::trimmed(events).empty())
            read_bank(report, CounterBank::of_this_cpu(), ModelRegisters{chosen}, counter);
        else
            read_events(report, events, chosen);
    });
}

}  // namespace tallis::pmc
