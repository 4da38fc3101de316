#include "core/catalogue.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include "core/presets.hpp"

namespace tallis::core {
namespace {

std::optional<NativeEvent> find_in(const Source& source, std::string_view name) {
    for (const NativeEvent& event : source.events())
        if (same_name(event.name, name) || same_name(event.alias, name)) return event;
    return std::nullopt;
}

// The sources that know a name, in order. Decoding is slow, so it is only for a name in no list.
std::vector<Counter> candidates_for(const Catalogue& catalogue, const EventName& name) {
    std::vector<Counter> candidates;
    const auto may_know = [&](const Source* source) {
        return name.source.empty() || same_name(name.source, source->name());
    };
    for (const Source* source : catalogue.sources()) {
        if (auto event = may_know(source) ? find_in(*source, name.name) : std::nullopt)
            candidates.push_back({source, std::move(*event)});
    }
    if (!candidates.empty()) return candidates;

    // What one source takes for a misspelling may be a later one's name.
    std::exception_ptr misspelt;
    for (const Source* source : catalogue.sources()) {
        if (!may_know(source) || (source->is_qualified() && !candidates.empty())) continue;
        try {
            std::optional<NativeEvent> event = source->decode(name.name);
            if (!event && !name.source.empty()) event = source->presume(name.name);
            if (event) candidates.push_back({source, std::move(*event)});
        } catch (const Error&) {
            if (!misspelt) misspelt = std::current_exception();
        }
    }
    if (candidates.empty() && misspelt) std::rethrow_exception(misspelt);
    return candidates;
}

const Preset* find_preset(const EventName& event) {
    if (!event.source.empty() || !same_name(event.name.substr(0, 5), "PAPI_")) return nullptr;
    for (const Preset& preset : presets())
        if (same_name(preset.name, event.name)) return &preset;
    return nullptr;
}

Refusal needs_other_method(Method method) {
    if (method == Method::exact) {
        return {Status::conflict, "only a PMU counts it, and this set counts by translation",
                "count it separately with the hardware method, on a machine that has a PMU"};
    }
    return {Status::conflict, "only exact counting serves it, and this set uses the PMU",
            "use the exact method, which needs an x86-64 processor"};
}

[[noreturn]] void raise_unknown(const Catalogue& catalogue, std::string_view text,
                                const EventName& event) {
    const std::vector<Listing> listings = catalogue.list();
    std::vector<std::string_view> known;
    for (const Listing& listing : listings) {
        const std::string_view name = parse_event_name(listing.name).name;
        if (name != no_events) known.push_back(name);
        if (!listing.alias.empty()) known.push_back(listing.alias);
    }
    std::string fix;
    for (const std::string_view name : nearest_names(event.name, known))
        fix.append(fix.empty() ? "try " : ", ").append(name);
    fix.append(fix.empty() ? "" : "; ").append("`tallis list --all` shows every name");
    Refusal{Status::unknown_event, "unknown event " + quote(text), fix}.raise();
}

// Fills in one method's recipe, and the words that describe the event.
class RecipeBuilder {
public:
    RecipeBuilder(const Catalogue& catalogue, Method method, const Target& target,
                  Definition& definition)
        : catalogue_{catalogue},
          method_{method},
          target_{target},
          definition_{definition},
          recipe_{method == Method::exact ? definition.exact : definition.hardware} {}

    void add_formula(std::string_view text, Modes modes) {
        const ParsedFormula formula = parse_formula(text);
        for (const Step& step : formula.steps) {
            if (step.operation == Operation::term)
                add_event(formula.terms[static_cast<std::size_t>(step.operand)], modes);
            else
                recipe_.steps.push_back(step);
        }
        const auto is_real = [](const Counter& term) { return term.event.real; };
        if (recipe_.steps.size() > 1 && std::ranges::any_of(recipe_.counters, is_real)) {
            refuse({Status::unavailable, "a formula works on whole numbers, and a term is a double",
                    "count its terms, and combine them yourself"});
        }
    }

    void add_event(std::string_view text, Modes modes) {
        EventName event = parse_event_name(text);
        if (event.modes == Modes::unspecified) event.modes = modes;
        if (const Preset* preset = find_preset(event))
            add_preset(*preset, event.modes);
        else if (!add_native(event))
            raise_unknown(catalogue_, text, event);
    }

private:
    void add_preset(const Preset& preset, Modes modes) {
        describe(preset.description, "");
        const std::string_view formula = method_ == Method::exact ? preset.exact : preset.hardware;
        if (!formula.empty()) {
            add_formula(formula, modes);
        } else if (preset.exact.empty() && preset.hardware.empty()) {
            refuse({Status::unavailable, "no event that Tallis knows on this processor matches it",
                    "choose one that `tallis list` shows"});
        } else {
            refuse(needs_other_method(method_));
        }
    }

    // False if no source knows the name.
    bool add_native(const EventName& name) {
        std::vector<Counter> candidates = candidates_for(catalogue_, name);
        if (candidates.empty()) return false;
        std::optional<Refusal> first_refusal;
        for (auto& [source, event] : candidates) {
            if (event.method != Method::automatic && event.method != method_) continue;
            if (name.modes != Modes::unspecified) event.modes = name.modes;
            const bool has_modes = event.has_modes || event.method != Method::automatic;
            if (has_modes && event.modes == Modes::unspecified && target_.domain != Modes::user)
                event.modes = target_.domain;
            if (std::optional<Refusal> refusal = check(*source, event)) {
                if (!first_refusal) first_refusal = std::move(refusal);
                continue;
            }
            describe(event.description, event.unit);
            if (const std::string_view formula = source->formula_of(event); !formula.empty()) {
                add_formula(formula, event.modes);
                return true;
            }
            event.can_overflow = event.can_overflow && source->can_overflow_in(target_);
            recipe_.steps.push_back({Operation::term, std::ssize(recipe_.counters)});
            recipe_.counters.push_back({source, std::move(event)});
            return true;
        }
        describe(candidates.front().event.description, candidates.front().event.unit);
        refuse(first_refusal.value_or(needs_other_method(method_)));
        return true;
    }

    [[nodiscard]] std::optional<Refusal> check(const Source& source,
                                               const NativeEvent& event) const {
        if (target_.joins_command() && !source.can_join_command()) {
            return Refusal{Status::unavailable,
                           "the " + std::string{source.name()} +
                               " source cannot join a command that is already running",
                           "name the event when you start the job, with `tallis stat -e`"};
        }
        if (target_.only_totals && (event.instant || event.real)) {
            return Refusal{Status::unavailable,
                           "it is a level or a double, which regions cannot add up",
                           "read it from a set of its own"};
        }
        if (target_.attachment.empty() || source.can_attach()) return source.check(event, target_);
        return Refusal{Status::unavailable,
                       "the " + std::string{source.name()} +
                           " source cannot count another thread, process or CPU",
                       "count from inside the program, or start it under `tallis stat`"};
    }

    void describe(std::string_view description, std::string_view unit) {
        if (!definition_.description.empty()) return;
        definition_.description = description;
        definition_.unit = unit;
    }

    void refuse(Refusal refusal) {
        if (!recipe_.refusal) recipe_.refusal = std::move(refusal);
    }

    const Catalogue& catalogue_;
    Method method_;
    const Target& target_;
    Definition& definition_;
    Recipe& recipe_;
};

}  // namespace

std::string Counter::full_name() const {
    constexpr std::array suffixes{"", ":u", ":k", ":uk"};
    return std::string{source->name()} + ":::" + event.name +
           suffixes.at(static_cast<std::size_t>(event.modes));
}

Origin Recipe::origin() const {
    Origin least_certain = Origin::exact;
    for (const Counter& counter : counters)
        least_certain = std::max(least_certain, counter.event.origin);
    return least_certain;
}

bool Recipe::is_perturbable() const {
    return std::ranges::any_of(counters, [](const Counter& term) {
        const NativeEvent& event = term.event;
        return event.is_timed || (event.origin == Origin::measured && event.perturbable);
    });
}

bool Recipe::is_instant() const {
    return std::ranges::any_of(counters, [](const Counter& term) { return term.event.instant; });
}

std::string Recipe::formula() const {
    constexpr std::array symbols{"", "", " + ", " - ", " * ", " / "};
    std::vector<std::string> stack;
    for (const Step& step : steps) {
        if (step.operation == Operation::term) {
            stack.push_back(counters[static_cast<std::size_t>(step.operand)].full_name());
        } else if (step.operation == Operation::constant) {
            stack.push_back(std::to_string(step.operand));
        } else {
            const std::string right = std::move(stack.back());
            stack.pop_back();
            stack.back().append(symbols.at(static_cast<std::size_t>(step.operation))).append(right);
            if (&step != &steps.back()) stack.back() = '(' + stack.back() + ')';
        }
    }
    return stack.back();
}

std::vector<Listing> Catalogue::list() const {
    std::vector<Listing> listings;
    for (const Source* source : sources_) {
        if (source->is_qualified()) {
            for (const std::string& name : source->discover())
                listings.push_back(
                    {std::string{source->name()} + ":::" + name, "", source->name()});
            continue;
        }
        for (const NativeEvent& event : source->events()) {
            const auto repeats = [&](const Listing& listing) { return listing.name == event.name; };
            if (std::none_of(listings.begin(), listings.end(), repeats))
                listings.push_back({event.name, event.alias, source->name()});
        }
    }
    for (const Preset& preset : presets())
        listings.push_back({std::string{preset.name}, "", "preset"});
    return listings;
}

std::vector<Listing> Catalogue::discover() const {
    std::vector<Listing> listings;
    for (const Source* source : sources_) {
        if (source->is_qualified()) continue;
        for (std::string& name : source->discover())
            listings.push_back({std::move(name), "", source->name()});
    }
    return listings;
}

Definition Catalogue::define(std::string_view name, std::string_view formula, Method method,
                             const Target& target) const {
    Definition definition{.name = std::string{name},
                          .description = std::string{formula},
                          .user_formula = std::string{formula}};
    for (const Method candidate : {Method::hardware, Method::exact}) {
        if (method != Method::automatic && method != candidate) continue;
        RecipeBuilder builder{*this, candidate, target, definition};
        if (formula.empty())
            builder.add_event(name, Modes::unspecified);
        else
            builder.add_formula(formula, Modes::unspecified);
    }
    return definition;
}

}  // namespace tallis::core
