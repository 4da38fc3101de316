#include "report/compare/comparison.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>
#include <set>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/file/context.hpp"
#include "report/ranks/merger.hpp"
#include "report/views/labels.hpp"
#include "report/views/sums.hpp"

namespace tallis::report {
namespace {

// A thousand functions are tested at once, so each must be further out than 95% would ask.
constexpr double sampling_deviations = 4;

template <typename Value>
using Sides = std::array<Value, 2>;

void require_same(std::string_view base, std::string_view next, const std::string& what,
                  const char* fix) {
    if (base == next) return;
    core::Refusal{Status::conflict,
                  fmt::format("cannot compare: {} is {} in the base, and {} in the new file", what,
                              core::quote(base), core::quote(next)),
                  fix}
        .raise();
}

void require_same(Method base, Method next) {
    if (base != Method::automatic && next != Method::automatic)
        require_same(name_of(base), name_of(next), "the method",
                     "record both with one --method, or with --stable");
}

bool is_noisy(const Event& event) {
    return event.origin == Origin::measured || event.origin == Origin::scaled;
}

std::set<std::pair<int, int>> endings_of(const Recording& recording) {
    std::set<std::pair<int, int>> endings;
    for (const Run& run : recording.runs) endings.emplace(run.exit_status, run.signal);
    // A program that wrote its own regions came to its exit, though it cannot tell the status.
    if (endings.empty()) endings.emplace(0, 0);
    return endings;
}

int ranks_in(const Recording& side) {
    return side.ranks ? side.ranks->size : side.rank ? side.rank->size : 1;
}

bool may_lack_last_ranks(const Recording& side, const Recording& other) {
    return std::ranges::count(side.notes, unknown_size_note) != 0 &&
           ranks_in(side) < ranks_in(other);
}

// Which parts and copies of a function a compiler makes changes from build to build.
std::string_view without_clone(std::string_view name) {
    for (const char* mark :
         {" [clone .", ".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm."})
        name = name.substr(0, name.find(mark));
    constexpr std::string_view cold = ".cold";
    return name.substr(0, name.size() - (name.ends_with(cold) ? cold.size() : 0));
}

class Comparer {
public:
    Comparer(const Recording& base, const Recording& next) : sides_{&base, &next} {}

    void check_settings() {
        const Recording& base = *sides_[0];
        const Recording& next = *sides_[1];
        require_same(base.method, next.method);
        require_same(base.machine.architecture, next.machine.architecture, "the architecture",
                     "record both on one kind of machine");
        if (base.regions && next.regions) require_same(base.regions->method, next.regions->method);
        if (!base.model.empty() && !next.model.empty())
            require_same(base.model, next.model, "the model", "record both with one geometry");

        check_ranks(base, next);

        const bool has_regions = base.regions && next.regions;
        const auto level = [](const Recording& side) {
            return side.stable ? side.stable->cpu_level : side.machine.cpu_level;
        };
        const auto flag_level = [&](int from, int to, const char* whose) {
            if (from == to) return false;
            warn(
                "the CPU level {}differs (x86-64-v{}, then v{}), so libraries may have run other "
                "code. "
                "Fix: record both {}.",
                whose, from, to,
                *whose == '\0' ? "with --stable and one --cpu-level" : "on one kind of machine");
            return true;
        };
        if (!flag_level(level(base), level(next), "") && has_regions)
            flag_level(base.machine.cpu_level, next.machine.cpu_level, "under the regions ");
        if (base.stable.has_value() != next.stable.has_value())
            warn("only one was recorded with --stable. Fix: use it for both.");
        else if (base.stable && base.stable->seed != next.stable->seed)
            warn("the seeds differ. Fix: use one --seed.");
        if (base.machine.processor != next.machine.processor && !(base.stable && next.stable))
            warn("the processors differ: {}, then {}.", core::quote(base.machine.processor),
                 core::quote(next.machine.processor));
        for (const bool is_next : {false, true}) {
            for (const std::string& note : notes_on(is_next ? next : base))
                warn("in the {} file: {}", is_next ? "new" : "base", note);
        }
    }

    void compare_totals() {
        Sides<std::vector<Event>> events{sides_[0]->events, sides_[1]->events};
        for_common(events, true, [&](Change change, Sides<std::size_t> columns) {
            const Counts& base = events[0][columns[0]].totals;
            const Counts& next = events[1][columns[1]].totals;
            change.base = mean_of(base).value;
            change.next = mean_of(next).value;
            change.difference = difference_of(base, next);
            result.changes.push_back(std::move(change));
        });
    }

    void compare_regions() {
        if (!both_have(sides_[0]->regions.has_value(), sides_[1]->regions.has_value(), "regions"))
            return;
        std::map<std::string, Sides<const Region*>> regions;
        const Sides<RegionSums> sums{sum_regions(*sides_[0]->regions),
                                     sum_regions(*sides_[1]->regions)};
        for (const std::size_t side : {0U, 1U}) {
            for (std::size_t row = 0; row < sums[side].rows.size(); ++row) {
                // A name with a slash may spell the path of another region.
                std::string path = sums[side].path(row);
                while (regions[path][side] != nullptr) path += '\'';
                regions[path][side] = &sums[side].rows[row];
            }
        }
        for_common({sides_[0]->regions->events, sides_[1]->regions->events},
                   sides_[0]->events.empty(), [&](const Change& blank, Sides<std::size_t> columns) {
                       for (const auto& [path, rows] : regions) {
                           Change change = blank;
                           change.subject = Subject::region;
                           change.name = path;
                           for (const std::size_t side : {0U, 1U}) {
                               if (rows[side] == nullptr) continue;
                               (side == 0 ? change.base : change.next) =
                                   rows[side]->inclusive[columns[side]];
                               if (rows[side]->incomplete)
                                   change.missing = "the region is incomplete.";
                           }
                           add(std::move(change));
                       }
                   });
    }

    void compare_functions() {
        if (!both_have(sides_[0]->profile.has_value(), sides_[1]->profile.has_value(), "a profile"))
            return;
        const Sides<const Profile*> profiles{&*sides_[0]->profile, &*sides_[1]->profile};
        // By name alone, since the two programs' files may have different ones.
        std::map<std::string_view, Sides<Counts>> functions;
        for (const std::size_t side : {0U, 1U}) {
            for (const Function& function : profiles[side]->functions)
                add_counts(functions[without_clone(function.name)][side], function.self);
        }
        const Sides<Counts> wholes{sum_profile(*profiles[0]), sum_profile(*profiles[1])};
        for_common(
            {profiled_events(*sides_[0]), profiled_events(*sides_[1])}, false,
            [&](const Change& blank, Sides<std::size_t> columns) {
                for (const auto& [name, counts] : functions) {
                    Change change = blank;
                    change.subject = Subject::function;
                    change.name = name;
                    // The number of samples in a function is a Poisson variable.
                    double variance = 0;
                    for (const std::size_t side : {0U, 1U}) {
                        const std::size_t column = columns[side];
                        const std::int64_t count = counts[side].empty() ? 0 : counts[side][column];
                        if (!counts[side].empty()) (side == 0 ? change.base : change.next) = count;
                        if (profiles[side]->samples.empty()) continue;
                        const double period =
                            static_cast<double>(wholes[side][column]) /
                            std::max(static_cast<double>(profiles[side]->samples[column]), 1.0);
                        variance += std::abs(period * (static_cast<double>(count) + period));
                        change.label = "sampled";
                        change.difference.margin = sampling_deviations * std::sqrt(variance);
                    }
                    add(std::move(change));
                }
            });
    }

    Comparison result;

private:
    template <typename... Values>
    void warn(fmt::format_string<Values...> text, Values&&... values) {
        result.warnings.push_back(fmt::format(text, std::forward<Values>(values)...));
    }

    void check_ranks(const Recording& base, const Recording& next) {
        const auto is_part = [](const Recording* side) {
            return side->rank && side->rank->size != 1;
        };
        if (is_part(sides_[0]) != is_part(sides_[1]) && (sides_[0]->ranks || sides_[1]->ranks)) {
            core::Refusal{Status::conflict, "cannot compare a whole job with one of its ranks",
                          "give each side the name that its ranks were given, or their folder"}
                .raise();
        }
        if (ranks_in(base) != ranks_in(next))
            warn("the number of ranks differs: {}, then {}.", ranks_in(base), ranks_in(next));
        if (is_part(sides_[0]) || is_part(sides_[1]))
            warn(
                "a file is of one rank alone. Fix: for the whole job, leave the rank out of its "
                "name.");
    }

    bool both_have(bool base, bool next, const char* what) {
        if (base != next) warn("only the {} file has {}.", base ? "base" : "new", what);
        return base && next;
    }

    void add(Change change) {
        change.difference.value = change.next.value_or(0) - change.base.value_or(0);
        result.changes.push_back(std::move(change));
    }

    // Calls `visit` with a change that has only its labels, for each event that both sides have.
    template <typename Visitor>
    void for_common(const Sides<std::vector<Event>>& events, bool tells_of_others, Visitor visit) {
        for (const std::size_t side : {1U, 0U}) {
            const std::vector<Event>& others = events[1 - side];
            for (std::size_t column = 0; column < events[side].size(); ++column) {
                const Event& event = events[side][column];
                const auto other = std::ranges::find_if(others, [&](const Event& one) {
                    return core::same_name(one.name, event.name);
                });
                if (other == others.end() && tells_of_others)
                    warn("only the {} file has {}.", side == 0 ? "base" : "new",
                         core::quote(event.name));
                if (other != others.end() && side == 1)
                    visit(blank_change(*other, event),
                          {static_cast<std::size_t>(other - others.begin()), column});
            }
        }
    }

    static Change blank_change(const Event& base, const Event& next) {
        Event both = base;
        widen_label(both, next);
        if (both.state != State::unsupported) {
            const auto way = [](const Event& event) {
                return std::string{name_of(is_noisy(event) ? Origin::measured : event.origin)} +
                       (event.perturbed ? " under translation" : "");
            };
            require_same(way(base), way(next), core::quote(next.name),
                         "record both with the same events and --method");
        }
        return {.event = next.name,
                .label = label_of(both),
                .is_noisy = is_noisy(both),
                .is_perturbed = both.perturbed,
                .missing =
                    both.state == State::counted ? "" : "it has no complete count: " + both.note};
    }

    Sides<const Recording*> sides_;
};

}  // namespace

bool Change::is_clear() const {
    return std::abs(difference.value) > difference.margin.value_or(0);
}

Comparison compare(const Recording& base, const Recording& next) {
    Comparer comparer{base, next};
    comparer.check_settings();
    comparer.result.ended_alike = endings_of(base) == endings_of(next);
    comparer.compare_totals();
    comparer.compare_regions();
    comparer.compare_functions();
    if (may_lack_last_ranks(base, next) || may_lack_last_ranks(next, base)) {
        for (Change& change : comparer.result.changes)
            change.missing =
                "a job of unknown size has fewer ranks than the other, so some may be missing.";
    }
    if (!comparer.result.changes.empty()) return std::move(comparer.result);
    core::Refusal{Status::invalid, "the two files have no counts in common",
                  "record both with the same options"}
        .raise();
}

}  // namespace tallis::report
