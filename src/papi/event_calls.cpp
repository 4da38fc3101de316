// The calls that name, describe and enumerate events.
#include <tallis/types.hpp>

#include <algorithm>
#include <cstring>
#include <vector>

#include "papi/arithmetic.hpp"
#include "papi/components.hpp"
#include "papi/events.hpp"

namespace tallis::papi {
namespace {

// 7.2 put one modifier before the presets' and two before the native events'.
int current_modifier(int modifier) {
    if (!has_old_layout() || modifier <= PAPI_ENUM_FIRST || modifier > PAPI_NTV_ENUM_GROUPS)
        return modifier;
    return modifier + (modifier < PAPI_PRESET_ENUM_FP ? 1 : 3);
}

bool is_selected(int code, int modifier) {
    if (modifier == PAPI_ENUM_EVENTS) return true;
    if (modifier == PAPI_PRESET_ENUM_CPU) return IS_PRESET(code);
    if (modifier == PAPI_PRESET_ENUM_AVAIL || modifier == PAPI_PRESET_ENUM_CPU_AVAIL)
        return examine(event_with_code(code)).error == PAPI_OK;
    return (classes_of(code) >> static_cast<unsigned>(modifier) & 1U) != 0;
}

int enumerate(int* code, int modifier, int component = cpu_component) {
    require_initialized();
    require(code != nullptr && modifier >= 0 && modifier <= PAPI_NTV_ENUM_GROUPS, PAPI_EINVAL);
    std::optional<int> next;
    if (modifier == PAPI_ENUM_FIRST) {
        next = following(*code, true, component);
    } else if (modifier < PAPI_NTV_ENUM_UMASKS) {
        next = following(*code);
        while (next && !is_selected(*next, modifier)) next = following(*next);
    }
    if (!next) return failed(PAPI_ENOEVNT, "", Call::question);
    *code = *next;
    return PAPI_OK;
}

const char* derivation_of(const core::ParsedFormula& formula) {
    const auto uses = [&](core::Operation operation) {
        return static_cast<std::size_t>(
            std::count_if(formula.steps.begin(), formula.steps.end(),
                          [=](const core::Step& step) { return step.operation == operation; }));
    };
    const std::size_t terms = formula.terms.size();
    if (formula.steps.size() != 2 * terms - 1) return "DERIVED_POSTFIX";
    if (terms == 1) return "NOT_DERIVED";
    if (uses(core::Operation::add) == terms - 1) return "DERIVED_ADD";
    return terms == 2 && uses(core::Operation::subtract) == 1 ? "DERIVED_SUB" : "DERIVED_POSTFIX";
}

void describe_terms(const std::string& text, PAPI_event_info_t& info) {
    const core::ParsedFormula formula = core::parse_formula(text);
    std::vector<std::string_view> terms;
    std::string postfix;
    for (const auto& [operation, operand] : formula.steps) {
        if (operation == core::Operation::term) {
            const std::string_view term = formula.terms[static_cast<std::size_t>(operand)];
            const auto number = std::find(terms.begin(), terms.end(), term) - terms.begin();
            if (number == std::ssize(terms)) terms.push_back(term);
            postfix += 'N' + std::to_string(number);
        } else if (operation == core::Operation::constant) {
            postfix += std::to_string(operand);
        } else {
            postfix += symbol_of(operation);
        }
        postfix += '|';
    }
    const std::string_view derivation = derivation_of(formula);
    copy_text(info.derived, derivation);
    if (derivation == "DERIVED_POSTFIX") copy_text(info.postfix, postfix);
    for (; info.count < std::min<std::size_t>(terms.size(), PAPI_MAX_INFO_TERMS); ++info.count) {
        info.code[info.count] = static_cast<unsigned>(event_named(terms[info.count]).code);
        copy_text(info.name[info.count], terms[info.count]);
    }
}

void describe(const Event& event, PAPI_event_info_t& info) {
    const Verdict verdict = examine(event);
    // An older caller's structure ends before the qualifiers.
    std::memset(&info, 0, has_old_layout() ? offsetof(PAPI_event_info_t, num_quals) : sizeof info);
    info.event_code = static_cast<unsigned>(event.code);
    info.component_index = event.component;
    info.event_type = classes_of(event.code) >> (has_old_layout() ? 1U : 0U);
    copy_text(info.symbol, event.name);
    copy_text(info.short_descr, event.label.empty() ? verdict.description : event.label);
    copy_text(info.long_descr, verdict.description);
    copy_text(info.units, verdict.unit);
    copy_text(info.derived, "NOT_DERIVED");
    if (verdict.error != PAPI_OK) {
        copy_text(info.note, verdict.refusal);
        return;
    }
    copy_text(info.note, std::string{name_of(static_cast<Origin>(verdict.origin))} +
                             (event.note.empty() ? "" : "; " + event.note));
    if (verdict.real) info.data_type = PAPI_DATATYPE_FP64;
    if (verdict.instant) info.value_type = PAPI_VALUETYPE_ABSOLUTE;
    if (verdict.instant) info.timescope = PAPI_TIMESCOPE_POINT;
    if (event.component == cpu_component) return describe_terms(verdict.formula, info);
    info.code[info.count] = info.event_code;
    copy_text(info.name[info.count++], verdict.formula);
}

void require_countable(const Event& event) {
    const Verdict verdict = examine(event);
    if (verdict.error != PAPI_OK) throw Failure{verdict.error, verdict.refusal};
}

Event checked_name(const char* name) {
    require(name != nullptr, PAPI_EINVAL);
    require_initialized();
    return event_named(name);
}

}  // namespace
}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_event_name_to_code(const char* name, int* code) {
    TALLIS_LIBRARY_CALL;
    return answered([=] {
        require(code != nullptr, PAPI_EINVAL);
        *code = checked_name(name).code;
    });
}

TALLIS_GATE int PAPI_event_code_to_name(int code, char* name) {
    return answered([=] {
        require(name != nullptr, PAPI_EINVAL);
        const Event event = event_with_code(code);
        copy_text({name, PAPI_MAX_STR_LEN}, event.name);
        require(event.name.size() < PAPI_MAX_STR_LEN, PAPI_EBUF,
                "the name was cut. Fix: get it from PAPI_get_event_info.");
    });
}

TALLIS_GATE int PAPI_get_event_info(int code, PAPI_event_info_t* info) {
    TALLIS_LIBRARY_CALL;
    return answered([=] {
        require(info != nullptr, PAPI_EINVAL);
        require((code & PAPI_UE_MASK) != 0, PAPI_ENOTPRESET);
        require(code < PAPI_END || code >= PAPI_PRESET_MASK + PAPI_MAX_PRESET_EVENTS, PAPI_ENOEVNT);
        describe(event_with_code(code), *info);
    });
}

TALLIS_GATE int PAPI_query_event(int code) {
    TALLIS_LIBRARY_CALL;
    return answered([=] { require_countable(event_with_code(code)); });
}

TALLIS_GATE int PAPI_query_named_event(const char* name) {
    TALLIS_LIBRARY_CALL;
    return answered([=] { require_countable(checked_name(name)); });
}

TALLIS_GATE int PAPI_enum_event(int* code, int modifier) {
    TALLIS_LIBRARY_CALL;
    return answered([=] { return enumerate(code, current_modifier(modifier)); });
}

TALLIS_GATE int PAPI_enum_cmp_event(int* code, int modifier, int component) {
    TALLIS_LIBRARY_CALL;
    return answered([=] {
        require_component(component);
        return enumerate(code, current_modifier(modifier), component);
    });
}

TALLIS_GATE int PAPI_get_event_component(int code) {
    return answered([=] { return event_with_code(code).component; });
}
