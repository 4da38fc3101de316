#include "core/description.hpp"

namespace tallis::core {

Description describe(const Catalogue& catalogue, std::string_view event,
                     const SetOptions& options) {
    const Method asked = options.asked_method();
    const Request request{catalogue.define(trimmed(event), "", asked, options.target)};
    const Method chosen = choose_method({&request, 1}, asked);
    const Definition& definition = request.definition;
    Description description{.name = definition.name,
                            .description = definition.description,
                            .unit = std::string{definition.unit},
                            .refusal = refusal_of(request, asked, chosen)};
    if (description.refusal) return description;
    const Recipe& recipe = definition.under(chosen);
    description.origin = recipe.origin();
    description.source = recipe.counters.front().source->name();
    description.formula = recipe.formula();
    description.instant = recipe.is_instant();
    description.real = recipe.counters.front().event.real;
    return description;
}

}  // namespace tallis::core
