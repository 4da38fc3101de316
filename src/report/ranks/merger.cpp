#include "report/ranks/merger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/file/context.hpp"
#include "report/file/json.hpp"
#include "report/ranks/spread.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"

namespace tallis::report {
namespace {

constexpr std::size_t most_rank_notes = 20;

std::string names_of(const std::vector<Event>& events) {
    std::string names;
    for (const Event& event : events) names.append(names.empty() ? "" : ",").append(event.name);
    return fmt::format("{} ({})", names, events.size());
}

std::string ranks_phrase(std::span<const int> ranks) {
    return (ranks.size() == 1 ? "rank " : "ranks ") + rank_list(ranks);
}

bool is_of_whole_machine(const Event& event, const Recording& job) {
    return event.state != State::unsupported && !event.instant &&
           (event.of_machine || !job.subject.empty());
}

void require_room(std::int64_t sum, std::int64_t more) {
    add_checked(sum, more);
}

std::optional<std::int64_t> if_whole(bool is_whole, std::int64_t value) {
    return is_whole ? std::optional{value} : std::nullopt;
}

}  // namespace

void Merger::require_alike(std::string_view others, std::string_view own,
                           const std::string& what) const {
    if (core::same_name(others, own)) return;
    core::Refusal{Status::conflict,
                  fmt::format("cannot merge the ranks: {} is {} on rank {}, and {} before it", what,
                              core::quote(own), ranks_.numbers.back(), core::quote(others)),
                  "give all ranks the same events, --method and --caches"}
        .raise();
}

void Merger::add_rank_note(const std::string& note) {
    std::vector<int>& ranks = notes_[note];
    if (ranks.empty() || ranks.back() != ranks_.numbers.back())
        ranks.push_back(ranks_.numbers.back());
}

// Ranks that share a host all see the same count of an event of that machine.
bool Merger::adds_to_sum(const Event& event) const {
    return event.state != State::unsupported &&
           !(shares_place_ && is_of_whole_machine(event, job_));
}

void Merger::add_setting(const Recording& rank) {
    if (ranks_.numbers.size() == 1) {
        job_ = {.tallis = rank.tallis,
                .started = rank.started,
                .command = rank.command,
                .subject = rank.subject,
                .machine = rank.machine,
                .stable = rank.stable};
        ranks_.size = rank.rank->size;
        ranks_.job = rank.rank->job;
    }
    if (job_.method == Method::automatic) job_.method = rank.method;
    if (rank.method != Method::automatic)
        require_alike(name_of(job_.method), name_of(rank.method), "the method");
    if (job_.model.empty()) job_.model = rank.model;
    if (!rank.model.empty()) require_alike(job_.model, rank.model, "the model");
    require_alike(job_.machine.architecture, rank.machine.architecture, "the architecture");
    if (rank.runs.size() > 1)
        require_alike("1", std::to_string(rank.runs.size()), "the number of runs");

    job_.started = std::min(job_.started, rank.started);
    if (rank.stable != job_.stable) job_.stable.reset();
    if (rank.command != job_.command) add_rank_note("the command differs from the first rank's.");
    if (rank.machine.processor != job_.machine.processor)
        add_rank_note("the processor was another: " + rank.machine.processor);
    if (!rank.timeline.empty())
        add_rank_note("timelines are not merged; report on one rank's file for its own.");
    for (const std::string& note : rank.notes) add_rank_note(note);
    shares_place_ = !places_.emplace(rank.machine.host, rank.subject).second;
}

void Merger::add_labels(std::vector<Column>& columns, const std::vector<Event>& events) const {
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Event& event = events[index];
        if (index == columns.size()) columns.push_back({event});
        Column& column = columns[index];
        Event& label = column.label;
        // The label of what is not supported says nothing of the ranks that have it.
        if (label.state == State::unsupported && event.state != State::unsupported) {
            const std::string cause = label.note;
            label = event;
            label.note = cause;
        }
        if (event.state != State::counted) {
            if (column.lacking.empty()) label.note = event.note;
            column.lacking.push_back(ranks_.numbers.back());
        }
        if (event.state == State::unsupported) continue;
        if (label.origin == Origin::modelled || event.origin == Origin::modelled)
            require_alike(name_of(label.origin), name_of(event.origin), core::quote(event.name));
        widen_label(
            label,
            {.origin = event.origin, .perturbed = event.perturbed, .coverage = event.coverage});
    }
}

void Merger::add_totals(const Recording& rank) {
    if (ranks_.numbers.size() == 1) {
        job_.events = rank.events;
        for (Event& event : job_.events) event.totals = {0};
        ranks_.totals.resize(rank.events.size());
    }
    require_alike(names_of(job_.events), names_of(rank.events), "the list of events");
    add_labels(totals_, rank.events);
    for (std::size_t index = 0; index < rank.events.size(); ++index) {
        const Event& event = rank.events[index];
        ranks_.totals[index].push_back(if_whole(event.state == State::counted, event.totals[0]));
        if (adds_to_sum(event)) add_checked(job_.events[index].totals[0], event.totals[0]);
    }

    if (rank.runs.empty()) return void(ranks_.elapsed_ns.emplace_back());
    const Run& run = rank.runs[0];
    ranks_.elapsed_ns.emplace_back(run.elapsed_ns);
    job_.runs.resize(1);
    Run& all = job_.runs[0];
    all.elapsed_ns = std::max(all.elapsed_ns, run.elapsed_ns);
    all.perturbed = all.perturbed || run.perturbed;
    all.exit_status = std::max(all.exit_status, run.exit_status);
    all.signal = std::max(all.signal, run.signal);
    for (const std::string& ending : notes_on(run)) add_rank_note(ending);
}

Index Merger::row_of(const Region& region) {
    std::vector<Region>& rows = job_.regions->rows;
    const auto [found, is_new] =
        region_rows_.try_emplace({region.parent, region.name}, next_index(rows));
    if (is_new) {
        const Counts zeros(region.inclusive.size());
        const std::vector<ByRank> empty(zeros.size());
        rows.push_back({.parent = region.parent,
                        .name = region.name,
                        .inclusive = zeros,
                        .exclusive = zeros,
                        .minimum = zeros,
                        .maximum = zeros,
                        .threads = 0});
        ranks_.regions.push_back({{}, empty, empty});
    }
    return found->second;
}

void Merger::add_to_row(Index row, Region region, const std::vector<Event>& events) {
    Region& sum = at(job_.regions->rows, row);
    RegionByRank& shares = at(ranks_.regions, row);
    shares.places.push_back(next_index(ranks_.numbers) - 1);
    for (std::size_t event = 0; event < events.size(); ++event) {
        const bool is_whole = events[event].state == State::counted && !region.incomplete;
        shares.inclusive[event].push_back(if_whole(is_whole, region.inclusive[event]));
        shares.exclusive[event].push_back(if_whole(is_whole, region.exclusive[event]));
        if (!adds_to_sum(events[event])) region.inclusive[event] = region.exclusive[event] = 0;
        require_room(sum.inclusive[event], region.inclusive[event]);
        require_room(sum.exclusive[event], region.exclusive[event]);
    }
    for (const auto member : {&Region::calls, &Region::unfinished, &Region::threads})
        require_room(sum.*member, region.*member);
    add_region(sum, region);
    if (region.unfinished != 0) add_rank_note(unfinished_note(region));
}

void Merger::add_regions(const Recording& rank) {
    has_all_regions_.push_back(rank.regions || std::ranges::count(rank.notes, no_region_note) != 0);
    if (!rank.regions) return;
    const std::vector<Event>& events = rank.regions->events;
    if (!job_.regions) job_.regions = {rank.regions->method, events};
    Regions& all = *job_.regions;
    if (all.method == Method::automatic) all.method = rank.regions->method;
    if (rank.regions->method != Method::automatic)
        require_alike(name_of(all.method), name_of(rank.regions->method), "the regions' method");
    require_alike(names_of(all.events), names_of(events), "the list of the regions' events");
    add_labels(region_events_, events);

    Counts wholes(events.size());
    std::vector<Index> rows;
    RegionSums own = sum_regions(*rank.regions);
    for (Region& region : own.rows) {
        if (region.parent != none) region.parent = at(rows, region.parent);
        add_counts(wholes, region.exclusive);
        rows.push_back(row_of(region));
        add_to_row(rows.back(), std::move(region), events);
    }
    ranks_.in_regions.resize(events.size());
    for (std::size_t event = 0; event < events.size(); ++event) {
        ranks_.in_regions[event].resize(ranks_.numbers.size(), 0);
        ranks_.in_regions[event].back() =
            if_whole(events[event].state == State::counted, wholes[event]);
    }
}

void Merger::add(const Recording& rank) {
    ranks_.numbers.push_back(rank.rank->number);
    ranks_.hosts.push_back(rank.machine.host);
    add_setting(rank);
    add_totals(rank);
    add_regions(rank);
    profile_.add(rank);
}

std::vector<Event> Merger::labels_of(const std::vector<Column>& columns) const {
    std::vector<Event> labels;
    for (const auto& [label, lacking] : columns) {
        Event& event = labels.emplace_back(label);
        if (event.state == State::unsupported) continue;
        if (!lacking.empty()) {
            event.state = State::incomplete;
            event.note = fmt::format("on {}: {}", ranks_phrase(lacking), label.note);
        } else if (std::ssize(ranks_.numbers) < ranks_.size) {
            event.state = State::incomplete;
            event.note = lacks_ranks_note;
        }
    }
    return labels;
}

void Merger::write_notes() {
    if (ranks_.size == 0) {
        ranks_.size = ranks_.numbers.back() + 1;
        job_.notes.emplace_back(unknown_size_note);
    }
    if (const auto lacking = ranks_.size - std::ssize(ranks_.numbers); lacking > 0) {
        job_.notes.push_back(
            fmt::format("{} {} missing, so the sums lack {}. Fix: copy in any file that is on "
                        "another host, or see in the job's output why a rank died.",
                        (lacking == 1 ? "rank " : "ranks ") + missing_ranks(ranks_),
                        lacking == 1 ? "is" : "are", lacking == 1 ? "it" : "them"));
    }
    const auto is_shared = [&](const Column& column) {
        return is_of_whole_machine(column.label, job_);
    };
    if (places_.size() < ranks_.numbers.size() &&
        (std::ranges::any_of(totals_, is_shared) || std::ranges::any_of(region_events_, is_shared)))
        job_.notes.emplace_back(
            "the sum of an event of a whole machine takes only the first rank of each host.");

    std::vector<const decltype(notes_)::value_type*> notes;
    for (const auto& note : notes_) notes.push_back(&note);
    std::ranges::stable_sort(notes, {}, [](const auto* note) { return note->second[0]; });
    for (const auto* note : std::span{notes}.first(std::min(notes.size(), most_rank_notes))) {
        const auto& [text, ranks] = *note;
        job_.notes.push_back(ranks.size() == ranks_.numbers.size()
                                 ? text
                                 : fmt::format("on {}: {}", ranks_phrase(ranks), text));
    }
    if (notes.size() > most_rank_notes)
        job_.notes.push_back(
            fmt::format("the ranks' files hold {} more notes.", notes.size() - most_rank_notes));
}

Recording Merger::finish() {
    write_notes();
    std::vector<Event> labels = labels_of(totals_);
    for (std::size_t index = 0; index < labels.size(); ++index) {
        labels[index].totals = job_.events[index].totals;
        if (const auto spread = spread_of(series_of(ranks_.totals[index]), ranks_);
            spread && labels[index].instant)
            labels[index].totals = {std::llround(spread->mean)};
    }
    job_.events = std::move(labels);

    for (std::size_t event = 0; event < region_events_.size(); ++event) {
        Column& column = region_events_[event];
        ranks_.in_regions[event].resize(ranks_.numbers.size(), 0);
        for (std::size_t place = 0; place < has_all_regions_.size(); ++place) {
            if (has_all_regions_[place]) continue;
            ranks_.in_regions[event][place].reset();
            if (column.lacking.empty())
                column.label.note = "no regions were kept. Fix: give all ranks the same options.";
            column.lacking.push_back(ranks_.numbers[place]);
        }
        std::ranges::sort(column.lacking);
    }
    if (job_.regions) job_.regions->events = labels_of(region_events_);
    job_.ranks = std::move(ranks_);
    profile_.move_to(job_);
    if (const std::string fault = fault_in(job_); !fault.empty())
        core::Refusal{Status::invalid, "cannot merge the ranks: " + fault,
                      "count a shorter run, or report on fewer ranks"}
            .raise();
    return std::move(job_);
}

Recording with_highest_counts(Recording job) {
    if (!job.ranks)
        core::Refusal{Status::invalid, "--highest-rank needs jobs of several ranks", "drop it"}
            .raise();
    const Ranks& ranks = *job.ranks;
    const auto highest = [&](const Series& series) {
        return spread_of(series, ranks).value_or(Spread{}).maximum;
    };
    for (std::size_t event = 0; event < job.events.size(); ++event)
        job.events[event].totals.assign(job.runs.size(), highest(series_of(ranks.totals[event])));
    for (std::size_t event = 0; event < ranks.in_regions.size(); ++event) {
        const RegionSeries series{ranks, event};
        for (Index row = 0; row < next_index(ranks.regions); ++row)
            at(job.regions->rows, row).inclusive[event] = highest(series.inclusive(row));
    }
    for (std::size_t row = 0; row < ranks.functions.size(); ++row)
        job.profile->functions[row].self = ranks.functions[row].maximum;
    if (const std::string fault = fault_in(job); !fault.empty()) raise_damaged("the job", fault);
    return job;
}

}  // namespace tallis::report
