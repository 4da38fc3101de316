#include "core/method.hpp"

#include <cstdlib>
#include <string>

namespace tallis::core {
namespace {

std::optional<Refusal> refusal_under(const Request& request, Method method) {
    const Recipe& recipe = request.definition.under(method);
    if (recipe.refusal || request.overflow_period == 0) return recipe.refusal;
    if (recipe.steps.size() == 1 && recipe.counters.size() == 1 &&
        recipe.counters[0].event.can_overflow)
        return std::nullopt;
    return Refusal{Status::unavailable, "it cannot call an overflow handler",
                   "put the handler on an event that is not derived from several: an exact one, "
                   "or one of perf's in a set that counts only the calling thread"};
}

}  // namespace

Method parse_method(std::string_view text, std::string_view setting) {
    for (const Method method : {Method::automatic, Method::hardware, Method::exact})
        if (same_name(trimmed(text), name_of(method))) return method;
    Refusal{Status::invalid, std::string{setting} + " is " + quote(text) + ", which is no method",
            "use auto, hardware or exact"}
        .raise();
}

Method method_from_environment() {
    constexpr const char* variable = "TALLIS_METHOD";
    const char* text = secure_getenv(variable);
    if (text == nullptr || trimmed(text).empty()) return Method::automatic;
    return parse_method(text, variable);
}

bool Target::models() const {
    if (model) return *model;
    const char* found = secure_getenv("TALLIS_MODEL");
    const std::string_view text = trimmed(found == nullptr ? "" : found);
    for (const char* on : {"1", "on", "yes", "true"})
        if (same_name(text, on)) return true;
    for (const char* off : {"", "0", "off", "no", "false"})
        if (same_name(text, off)) return false;
    Refusal{Status::invalid, "TALLIS_MODEL is " + quote(text), "set it to 1 or 0"}.raise();
}

Refusal needs_models() {
    return {Status::unavailable,
            "translation can only model what a PMU measures, and the models are off",
            "switch the models on with --model, TALLIS_MODEL=1 or the set's model option"};
}

Refusal has_no_modes(const char* fix) {
    return {Status::unavailable, "it is not split by mode", fix};
}

Method choose_method(std::span<const Request> requests, Method asked) {
    if (asked != Method::automatic) return asked;
    for (const Request& request : requests) {
        if (refusal_under(request, Method::hardware) && !refusal_under(request, Method::exact))
            return Method::exact;
    }
    return Method::hardware;
}

std::optional<Refusal> refusal_of(const Request& request, Method asked, Method chosen) {
    std::optional<Refusal> refusal = refusal_under(request, chosen);
    if (!refusal) return std::nullopt;
    if (asked == Method::automatic) {
        const auto hardware = refusal_under(request, Method::hardware);
        const auto exact = refusal_under(request, Method::exact);
        if (!hardware || !exact) return refusal;

        // Neither method can, so the other events are not to blame.
        refusal = hardware->status == Status::conflict ? exact : hardware;
        if (exact->status != Status::conflict && exact != refusal) {
            refusal->cause += "; and " + exact->cause;
            refusal->fix += "; or " + exact->fix;
        }
    }
    if (refusal->status == Status::conflict) refusal->status = Status::unavailable;
    return refusal;
}

}  // namespace tallis::core
