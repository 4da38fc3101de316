// Every known event, and the way from a name to the native events that count it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/formula.hpp"
#include "core/source.hpp"

namespace tallis::core {

struct Counter {
    const Source* source = nullptr;
    NativeEvent event;

    // As `source:::name[:modes]`.
    [[nodiscard]] std::string full_name() const;
};

// How one method counts an event, or why it cannot.
struct Recipe {
    std::vector<Step> steps;  // each term is the index of a counter
    std::vector<Counter> counters;
    std::optional<Refusal> refusal;  // Status::conflict: only the other method knows the event

    [[nodiscard]] Origin origin() const;
    [[nodiscard]] bool is_perturbable() const;
    // Its values are levels, so a difference of two of them is no count.
    [[nodiscard]] bool is_instant() const;
    // With full names, and parentheses around every inner operation.
    [[nodiscard]] std::string formula() const;
};

struct Definition {
    std::string name;  // as the user wrote it
    std::string description;
    std::string_view unit;
    std::string user_formula;  // empty for an event of the catalogue
    Recipe hardware;
    Recipe exact;

    [[nodiscard]] const Recipe& under(Method method) const {
        return method == Method::exact ? exact : hardware;
    }
};

struct Listing {
    std::string name;
    std::string_view alias;
    std::string_view group;  // the first source that knows it, or "preset"
};

class Catalogue {
public:
    // Where several sources know a name, the first that can count it does.
    explicit Catalogue(std::vector<const Source*> sources) : sources_{std::move(sources)} {}

    [[nodiscard]] std::span<const Source* const> sources() const { return sources_; }
    // Each fixed name once, and the names of the qualified sources.
    [[nodiscard]] std::vector<Listing> list() const;
    // The further names that this machine offers.
    [[nodiscard]] std::vector<Listing> discover() const;

    // Works out the recipe of each method that `method` allows. With a formula, `name` is only a
    // label. Throws Error for bad syntax and for an unknown name.
    [[nodiscard]] Definition define(std::string_view name, std::string_view formula, Method method,
                                    const Target& target) const;

private:
    std::vector<const Source*> sources_;
};

}  // namespace tallis::core
