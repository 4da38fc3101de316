#include "papi/events.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "core/event_name.hpp"
#include "papi/components.hpp"

namespace tallis::papi {
namespace {

struct Preset {
    std::string_view name;
    unsigned classes;
};

constexpr std::array<Preset, PAPI_END_idx> presets{{
#include "preset_table.inc"
}};

struct Native {
    std::string name;
    int component = cpu_component;
    std::optional<std::size_t> position;  // in the core's list for that
};

struct Table {
    std::vector<Native> natives;
    std::map<std::string, int, std::less<>> native_codes;
    std::map<int, Event> defined;
    int user_events = 0;
};

std::size_t index_of(int code) {
    return static_cast<std::size_t>(code & PAPI_UE_AND_MASK);
}

std::optional<int> preset_or_defined_code(std::string_view name) {
    for (std::size_t index = 0; index < presets.size(); ++index)
        if (core::same_name(presets[index].name, name))
            return PAPI_PRESET_MASK | static_cast<int>(index);
    const auto lock = lock_tables();
    for (const auto& [code, event] : the<Table>().defined)
        if (core::same_name(event.name, name)) return code;
    return std::nullopt;
}

int native_code(std::string_view name, int component, std::optional<std::size_t> position) {
    const auto lock = lock_tables();
    auto& table = the<Table>();
    auto found = table.native_codes.find(name);
    if (found == table.native_codes.end()) {
        const int code = PAPI_NATIVE_MASK | static_cast<int>(table.natives.size());
        table.natives.push_back({std::string{name}, component});
        found = table.native_codes.emplace(name, code).first;
    }
    if (position) table.natives[index_of(found->second)].position = position;
    return found->second;
}

std::optional<int> countable_native_from(int component, std::size_t position) {
    const char* source = components.at(static_cast<std::size_t>(component)).name;
    for (;; ++position) {
        const char* name = component == cpu_component ? tallis_event_name(position)
                                                      : tallis_source_event_name(source, position);
        if (name == nullptr) return std::nullopt;
        if (!std::string_view{name}.starts_with("PAPI_") && component_of(name) == component &&
            is_countable(name))
            return native_code(name, component, position);
    }
}

bool drop_prefix(std::string_view& text, std::string_view prefix) {
    const bool found = core::same_name(text.substr(0, prefix.size()), prefix);
    if (found) text.remove_prefix(prefix.size());
    return found;
}

// Takes `:u`, `:k=1`, `:u=0` and the like off the end, and returns them as the core writes them.
std::string take_modes(std::string_view& name) {
    std::string_view rest = name;
    std::optional<bool> user;
    std::optional<bool> kernel;
    for (std::size_t colon = 0; (colon = rest.rfind(':')) != std::string_view::npos;) {
        const std::string_view mode = rest.substr(colon + 1);
        if (mode != "u" && mode != "u=0" && mode != "u=1" && mode != "k" && mode != "k=0" &&
            mode != "k=1")
            break;
        (mode[0] == 'u' ? user : kernel) = !mode.ends_with('0');
        rest = rest.substr(0, colon);
    }
    // With neither mode on, the name is left for the core to judge.
    if (!user.value_or(false) && !kernel.value_or(false)) return "";
    name = rest;
    return std::string{':'} + (user.value_or(false) ? "u" : "") +
           (kernel.value_or(false) ? "k" : "");
}

}  // namespace

std::string core_spelling(std::string_view name) {
    drop_prefix(name, "perf_event:::");
    const std::string modes = take_modes(name);
    std::string_view generic = name;
    drop_prefix(generic, "perf::");
    if (!drop_prefix(generic, "PERF_COUNT_SW_")) drop_prefix(generic, "PERF_COUNT_HW_");
    if (generic.find(':') != std::string_view::npos) return std::string{name} + modes;
    if (core::same_name(generic, "PAGE_FAULTS_MIN")) generic = "minor-faults";
    if (core::same_name(generic, "PAGE_FAULTS_MAJ")) generic = "major-faults";
    if (core::same_name(generic, "REF_CPU_CYCLES")) generic = "ref-cycles";
    return std::string{generic} + modes;
}

Event event_with_code(int code) {
    const auto lock = lock_tables();
    const auto& table = the<Table>();
    if (const auto found = table.defined.find(code); found != table.defined.end())
        return found->second;
    const std::size_t index = index_of(code);
    if (IS_PRESET(code)) {
        require(index < presets.size(), PAPI_ENOTPRESET);
        const std::string name{presets[index].name};
        return {code, name, name};
    }
    require(IS_NATIVE(code) && index < table.natives.size(), PAPI_ENOEVNT,
            "no event has that code. Fix: get one from PAPI_event_name_to_code.");
    const std::string& name = table.natives[index].name;
    const int component = table.natives[index].component;
    return {code, name, component == cpu_component ? core_spelling(name) : name, component};
}

Event event_named(std::string_view name) {
    name = core::trimmed(name);
    if (const std::optional<int> code = preset_or_defined_code(name)) return event_with_code(*code);
    const CoreSet scratch;
    tallis_event_info info{};
    if (tallis_describe(scratch.get(), core_spelling(name).c_str(), &info) != TALLIS_OK)
        throw Failure{PAPI_ENOEVNT, tallis_error(scratch.get())};
    const int component = component_of(*info.source != '\0' ? info.source : name);
    return event_with_code(native_code(name, component, std::nullopt));
}

bool is_countable(const std::string& spelling) {
    const CoreSet scratch;
    tallis_event_info info{};
    return !is_disabled(component_of(spelling)) &&
           tallis_describe(scratch.get(), spelling.c_str(), &info) == TALLIS_OK &&
           info.availability == TALLIS_OK;
}

tallis_status add_to(const CoreSet& set, const Event& event) {
    require_enabled(event.component);
    return event.formula.empty()
               ? tallis_add(set.get(), event.spelling.c_str())
               : tallis_add_formula(set.get(), event.name.c_str(), event.formula.c_str());
}

Verdict examine(const Event& event) {
    const CoreSet scratch;
    Verdict verdict;
    if (event.formula.empty()) {
        tallis_event_info info{};
        scratch.check(tallis_describe(scratch.get(), event.spelling.c_str(), &info));
        verdict = {code_for(info.availability),
                   info.refusal,
                   info.description,
                   info.unit,
                   info.formula,
                   info.origin,
                   info.instant != 0,
                   info.real != 0};
    } else if (const tallis_status status =
                   tallis_add_formula(scratch.get(), event.name.c_str(), event.formula.c_str());
               status != TALLIS_OK) {
        verdict = {code_for(status), tallis_error(scratch.get()), event.description};
    } else {
        const Snapshot snapshot{tallis_take_snapshot(scratch.get())};
        require(snapshot->count == 1, PAPI_ENOMEM);
        verdict = {.description = event.description,
                   .formula = event.formula,
                   .origin = snapshot->readings->origin};
    }
    if (is_disabled(event.component))
        return {PAPI_ECMP_DISABLED, disabled_reason, verdict.description};
    return verdict;
}

std::optional<int> following(int code, bool first, int component) {
    const std::size_t index = index_of(code);
    if (IS_NATIVE(code)) {
        if (first) return countable_native_from(component, 0);
        auto lock = lock_tables();
        const auto& natives = the<Table>().natives;
        if (index >= natives.size() || !natives[index].position) return std::nullopt;
        const std::size_t position = *natives[index].position;
        component = natives[index].component;
        lock.unlock();
        return countable_native_from(component, position + 1);
    }
    if (component != cpu_component) return std::nullopt;
    require(code < 0, PAPI_EINVAL, "the code has neither PAPI_PRESET_MASK nor PAPI_NATIVE_MASK.");
    const auto lock = lock_tables();
    const std::size_t next = first ? 0 : index + 1;
    const int count = IS_PRESET(code) ? int{PAPI_END_idx} : the<Table>().user_events;
    if (next >= static_cast<std::size_t>(count)) return std::nullopt;
    return (code & PAPI_UE_MASK) | static_cast<int>(next);
}

unsigned classes_of(int code) {
    return IS_PRESET(code) && index_of(code) < presets.size() ? presets[index_of(code)].classes : 0;
}

void define(Event event) {
    constexpr int most = 4096;
    const std::optional<int> known = preset_or_defined_code(event.name);
    const auto lock = lock_tables();
    auto& table = the<Table>();
    require(known || table.user_events < most, PAPI_ECOUNT,
            "4096 events are defined already. Fix: remove some.");
    event.code = known ? *known : PAPI_UE_MASK | table.user_events++;
    event.spelling = event.name;
    Event& place = table.defined[event.code];
    place = std::move(event);
}

void forget_user_events() {
    const auto lock = lock_tables();
    the<Table>().defined.clear();
    the<Table>().user_events = 0;
}

}  // namespace tallis::papi
