#include "validate/validation.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/description.hpp"
#include "core/presets.hpp"
#include "core/topology.hpp"
#include "sources/exact/modelling.hpp"
#include "validate/trial.hpp"

namespace tallis::validate {
namespace {

constexpr std::string_view no_kernel = "no kernel has a count for it that is known by construction";

// An event, and what it is in the kernels' terms.
struct Subject {
    std::string name;
    std::string_view alias;
    std::string_view formula;  // of a preset

    [[nodiscard]] bool is_called(std::string_view text) const {
        return core::same_name(name, text) || core::same_name(alias, text);
    }
};

Way way_of(const core::NativeEvent& event) {
    if (event.method == Method::automatic) return Way::software;
    if (event.method == Method::hardware) return Way::hardware;
    return event.origin == Origin::modelled ? Way::modelled : Way::exact;
}

std::vector<Subject> native_subjects(const core::Catalogue& catalogue, Way way) {
    if (way == Way::software) return {{"task-clock"}, {"cpu-clock"}};
    std::vector<Subject> subjects;
    for (const core::Source* source : catalogue.sources()) {
        for (const core::NativeEvent& event : source->events())
            if (way_of(event) == way) subjects.push_back({event.name, event.alias});
    }
    return subjects;
}

std::vector<Subject> subjects_of(const core::Catalogue& catalogue, Way way) {
    std::vector<Subject> subjects = native_subjects(catalogue, way);
    if (way == Way::software) return subjects;
    const std::vector<Subject> modelled = native_subjects(catalogue, Way::modelled);
    const auto is_modelled = [&](std::string_view term) {
        return std::ranges::any_of(modelled, [&](const auto& one) { return one.is_called(term); });
    };
    for (const core::Preset& preset : core::presets()) {
        const std::string_view formula = way == Way::hardware ? preset.hardware : preset.exact;
        if (formula.empty()) continue;
        const bool needs_models =
            way != Way::hardware &&
            std::ranges::any_of(core::parse_formula(formula).terms, is_modelled);
        if (needs_models == (way == Way::modelled))
            subjects.push_back({std::string{preset.name}, {}, formula});
    }
    return subjects;
}

std::optional<Expectation> expectation_of(const Subject& subject, const Kernel& kernel) {
    const core::ParsedFormula formula =
        core::parse_formula(subject.formula.empty() ? subject.name : subject.formula);
    Expectation whole;
    bool is_known = true;
    const auto count = core::evaluate(formula.steps, [&](std::size_t term) -> std::int64_t {
        const Expectation* part = kernel.find(formula.terms[term]);
        is_known = is_known && part != nullptr;
        if (part == nullptr) return 0;
        whole.nature = std::max(whole.nature, part->nature);
        return part->count;
    });
    whole.count = count.value_or(0);
    return is_known && count ? std::optional{whole} : std::nullopt;
}

CacheSizes real_caches() {
    CacheSizes sizes;
    for (const core::Cache& cache : core::read_topology().caches) {
        if (cache.holds == core::Holds::instructions || cache.level < 1 || cache.level > 3)
            continue;
        *std::array{&sizes.l1, &sizes.l2, &sizes.l3}.at(static_cast<std::size_t>(cache.level - 1)) =
            static_cast<std::size_t>(cache.bytes);
        sizes.line = std::max(sizes.line, static_cast<std::size_t>(cache.line_bytes));
    }
    return sizes;
}

CacheSizes modelled_caches() {
    const models::Geometry geometry = sources::exact::geometry_for({});
    const std::size_t line = std::size_t{1} << models::line_bits;
    return {line, geometry.l1d.entries * line, geometry.l2.entries * line,
            geometry.l3.entries * line, geometry.l1i.entries * line};
}

class Validation {
public:
    Validation(const core::Catalogue& catalogue, const Plan& plan, Way way)
        : catalogue_{catalogue},
          runs_{plan.runs},
          way_{way},
          options_{.target{.model = plan.model && way == Way::modelled},
                   .method = way == Way::exact || way == Way::modelled ? Method::exact
                                                                       : Method::hardware},
          kernels_{kernels_for(way, options_.target.models() ? modelled_caches() : real_caches())},
          batches_(kernels_.size()) {}

    void add(const Subject& subject) {
        const core::Description event = describe(catalogue_, subject.name, options_);
        if (event.refusal) return skip(subject, event.refusal->text());

        std::vector<std::pair<std::size_t, Expectation>> found;
        std::string_view obstacle = no_kernel;
        bool must_move = false;
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            const std::optional<Expectation> expected = expectation_of(subject, kernels_[index]);
            if (!expected) continue;
            const bool moves = expected->count != 0 || expected->nature == Nature::clock;
            if (!kernels_[index].obstacle.empty()) {
                if (moves) obstacle = kernels_[index].obstacle;
            } else if (subject.formula.empty() || (moves && !must_move)) {
                // A preset's terms have checks of their own, so one is enough for it.
                found.emplace_back(index, *expected);
                must_move = must_move || moves;
            }
        }
        // A dead counter would pass wherever 0 is expected.
        if (!must_move) return skip(subject, std::string{obstacle});
        // A PMU takes one event at a time, since any two may not fit, or may disturb each other.
        for (const auto& [index, expected] : found)
            batches_[index][way_ == Way::hardware ? event.formula : ""].push_back(
                {subject.name, expected.count, expected.nature});
    }

    void run(std::vector<Check>& checks) const {
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            for (const auto& [formula, batch] : batches_[index]) {
                const std::vector<Check> done = run(kernels_[index], batch);
                checks.insert(checks.end(), done.begin(), done.end());
            }
        }
        checks.insert(checks.end(), skipped_.begin(), skipped_.end());
    }

private:
    using Batch = std::vector<Expectation>;

    void skip(const Subject& subject, std::string reason) {
        skipped_.push_back({.way = way_, .event = subject.name, .reason = std::move(reason)});
    }

    [[nodiscard]] std::vector<Check> run(const Kernel& kernel, const Batch& batch) const {
        std::vector<Check> checks;
        std::vector<std::string> events;
        for (const Expectation& expected : batch) {
            checks.push_back({way_, expected.event, kernel.name, kernel.about, Verdict::pass});
            events.push_back(expected.event);
        }
        try {
            for (unsigned number = 0; number < runs_; ++number) {
                const Trial trial = run_trial(kernel, events, catalogue_, options_);
                for (std::size_t event = 0; event < batch.size(); ++event) {
                    const Run& result = checks[event].runs.emplace_back(
                        batch[event].nature == Nature::clock
                            ? Run{trial.gross_counts[event], trial.cpu_ns,
                                  band_for_clock(trial.cpu_ns, trial.wall_ns)}
                            : Run{trial.counts[event], batch[event].count,
                                  band_for(batch[event], kernel, way_)});
                    if (!result.band.holds(result.count)) checks[event].verdict = Verdict::fail;
                }
            }
        } catch (const Error& error) {
            // A derived event may have more terms than the PMU has counters.
            const Verdict verdict =
                error.status() == Status::conflict ? Verdict::skip : Verdict::fail;
            for (Check& check : checks)
                check = {way_, check.event, kernel.name, kernel.about, verdict, error.what()};
        }
        return checks;
    }

    const core::Catalogue& catalogue_;
    unsigned runs_;
    Way way_;
    core::SetOptions options_;
    std::vector<Kernel> kernels_;
    std::vector<std::map<std::string, Batch>> batches_;  // for each kernel
    std::vector<Check> skipped_;
};

}  // namespace

std::vector<Check> validate(const core::Catalogue& catalogue, const Plan& plan) {
    for (const std::string& event : plan.events) describe(catalogue, event, {});
    std::vector<std::string> unmatched = plan.events;
    std::vector<Check> checks;
    for (const Way way : plan.ways) {
        Validation validation{catalogue, plan, way};
        for (const Subject& subject : subjects_of(catalogue, way)) {
            const auto names_it = [&](const std::string& name) { return subject.is_called(name); };
            if (plan.events.empty() || std::ranges::any_of(plan.events, names_it))
                validation.add(subject);
            std::erase_if(unmatched, names_it);
        }
        validation.run(checks);
    }
    if (unmatched.empty()) return checks;
    core::Refusal{Status::invalid,
                  core::quote(unmatched.front()) + " is no CPU event or clock of these methods",
                  "give a name that `tallis validate` shows"}
        .raise();
}

std::string_view name_of(Way way) {
    return std::array{"hardware", "exact", "modelled", "software"}.at(
        static_cast<std::size_t>(way));
}

std::string_view name_of(Verdict verdict) {
    return std::array{"pass", "fail", "skip"}.at(static_cast<std::size_t>(verdict));
}

}  // namespace tallis::validate
