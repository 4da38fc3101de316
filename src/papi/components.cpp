#include "papi/components.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "core/event_name.hpp"
#include "core/source.hpp"
#include "papi/event_set.hpp"
#include "papi/events.hpp"

namespace tallis::papi {
namespace {

constinit std::array<std::atomic<bool>, components.size()> disabled{};

bool counts_exactly(const std::string& name) {
    const Verdict verdict = examine({.spelling = name});
    return verdict.error == PAPI_OK && verdict.origin == TALLIS_ORIGIN_EXACT;
}

struct Census {
    int presets = 0;
    int natives = 0;
    int exact = 0;
};

Census take_census() {
    Census census;
    for (std::size_t position = 0; const char* name = tallis_event_name(position); ++position) {
        if (component_of(name) != cpu_component) continue;
        const Verdict verdict = examine({.spelling = name});
        if (verdict.error != PAPI_OK) continue;
        const bool preset = std::string_view{name}.starts_with("PAPI_");
        ++(preset ? census.presets : census.natives);
        if (!preset && verdict.origin == TALLIS_ORIGIN_EXACT) ++census.exact;
    }
    return census;
}

const Census& census() {
    static const Census taken = take_census();
    return taken;
}

void fill_abilities(PAPI_component_info_t& info) {
    const bool exact = counts_exactly("instructions");
    const Verdict kernel = examine({.spelling = "perf:::task-clock"});
    info.partially_disabled = kernel.error != PAPI_OK;
    copy_text(info.partially_disabled_reason, kernel.refusal);
    info.num_cntrs = counter_count();
    info.num_mpx_cntrs = multiplexed_counter_count();
    info.num_preset_events = census().presets;
    info.num_native_events = census().natives;
    info.available_domains = available_domains();
    info.available_granularities = available_granularities;
    info.hardware_intr = info.kernel_multiplex = info.fast_real_timer = info.inherit = 1;
    info.precise_intr = exact;
    info.fast_counter_read = exact;
    info.attach = info.cpu = kernel.error == PAPI_OK;
    std::size_t pmus = 0;
    if (census().exact != 0) info.pmu_names[pmus++] = const_cast<char*>("exact");
    if (kernel.error == PAPI_OK) info.pmu_names[pmus++] = const_cast<char*>("perf");
}

// It is off if none of its events can be counted. Exported ones may yet come.
void fill_from_source(PAPI_component_info_t& info) {
    const std::string_view source = info.name;
    std::optional<Verdict> refused;
    for (std::size_t position = 0; const char* name = tallis_source_event_name(info.name, position);
         ++position) {
        const Verdict verdict = examine({.spelling = name, .component = info.CmpIdx});
        if (verdict.error == PAPI_OK) ++info.num_native_events;
        if (verdict.error != PAPI_OK && !refused) refused = verdict;
    }
    if (info.num_native_events == 0 && refused && source != "sde") {
        info.disabled = refused->error == PAPI_EPERM ? PAPI_EPERM : PAPI_ENOSUPP;
        copy_text(info.disabled_reason, refused->refusal);
        return;
    }
    info.num_cntrs = info.num_mpx_cntrs = source == "sysdetect" ? 0 : multiplexed_counter_count();
    info.available_domains = PAPI_DOM_USER;
    info.available_granularities = PAPI_GRN_THR | PAPI_GRN_PROC;
    info.inherit = source == "appio";
    info.hardware_intr = source == "sde";
}

PAPI_component_info_t describe_component(int index) {
    const Component& component = components.at(static_cast<std::size_t>(index));
    PAPI_component_info_t info{};
    utsname system{};
    uname(&system);
    copy_text(info.name, component.name);
    copy_text(info.short_name, index == cpu_component ? "perf" : component.name);
    copy_text(info.description, component.description);
    copy_text(info.version, tallis_version());
    copy_text(info.kernel_version, system.release);
    info.CmpIdx = index;
    info.initialized = is_initialized();
    info.default_domain = default_settings().domain;
    info.default_granularity = default_settings().granularity;
    if (is_disabled(index)) {
        info.disabled = PAPI_ECMP_DISABLED;
        copy_text(info.disabled_reason, disabled_reason);
    } else if (index == cpu_component) {
        fill_abilities(info);
    } else {
        fill_from_source(info);
    }
    return info;
}

// Closes up the fields that 7.2 inserted. What follows them is aligned again at the first pointer.
void to_old_layout(PAPI_component_info_t& info) {
    constexpr std::size_t gap = offsetof(PAPI_component_info_t, partially_disabled_reason);
    constexpr std::size_t numbers = offsetof(PAPI_component_info_t, initialized);
    constexpr std::size_t numbers_end =
        offsetof(PAPI_component_info_t, component_type) + sizeof(int);
    constexpr std::size_t pointers = offsetof(PAPI_component_info_t, pmu_names);
    constexpr std::size_t old_pointers =
        (gap + numbers_end - numbers + alignof(char*) - 1) / alignof(char*) * alignof(char*);
    auto* bytes = reinterpret_cast<char*>(&info);
    std::memmove(bytes + gap, bytes + numbers, numbers_end - numbers);
    std::memmove(bytes + old_pointers, bytes + pointers, sizeof info - pointers);
}

int index_named(const char* name) {
    require(name != nullptr, PAPI_EINVAL);
    const int index = component_of(name);
    require(core::same_name(name, components.at(static_cast<std::size_t>(index)).name),
            PAPI_ENOCMP);
    return index;
}

void disable(int component) {
    require(!is_initialized(), PAPI_ENOINIT, "Fix: disable it before PAPI_library_init.");
    require_component(component);
    disabled.at(static_cast<std::size_t>(component)) = true;
}

}  // namespace

int component_of(std::string_view name) {
    const auto* found = std::ranges::find_if(components, [&](const Component& component) {
        return core::same_name(component.name, name.substr(0, name.find(":::")));
    });
    return found != components.end() ? static_cast<int>(found - components.begin()) : cpu_component;
}

bool is_disabled(int component) {
    return disabled.at(static_cast<std::size_t>(component));
}

int available_domains() {
    const bool kernel = is_countable("instructions:uk");
    return PAPI_DOM_USER | (kernel ? PAPI_DOM_KERNEL : 0);
}

int counter_count(int component) {
    if (component != cpu_component) return describe_component(component).num_cntrs;
    if (is_disabled()) return 0;
    if (counts_exactly("instructions")) return census().exact;
    return static_cast<int>(tallis_hardware_counters());
}

int multiplexed_counter_count() {
    return static_cast<int>(core::most_counters);
}

PAPI_component_info_t* component_info(int component) {
    PAPI_component_info_t fresh = describe_component(component);
    if (has_old_layout()) to_old_layout(fresh);
    const auto lock = lock_tables();
    // Another thread may be reading it, so it is written only when it has changed.
    auto& shared = the<std::array<PAPI_component_info_t, components.size()>>().at(
        static_cast<std::size_t>(component));
    const std::string_view before{reinterpret_cast<const char*>(&shared), sizeof shared};
    if (before != std::string_view{reinterpret_cast<const char*>(&fresh), sizeof fresh})
        std::memcpy(&shared, &fresh, sizeof fresh);
    return &shared;
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_num_components() {
    return components.size();
}

TALLIS_GATE const PAPI_component_info_t* PAPI_get_component_info(int component) {
    TALLIS_LIBRARY_CALL;
    return pointer_from([=] {
        require_component(component);
        return component_info(component);
    });
}

TALLIS_GATE int PAPI_get_component_index(const char* name) {
    return answered([=] { return index_named(name); });
}

TALLIS_GATE int PAPI_num_cmp_hwctrs(int component) {
    TALLIS_LIBRARY_CALL;
    return PAPI_get_cmp_opt(PAPI_MAX_HWCTRS, nullptr, component);
}

TALLIS_GATE int PAPI_num_hwctrs() {
    TALLIS_LIBRARY_CALL;
    return PAPI_num_cmp_hwctrs(cpu_component);
}

TALLIS_GATE int PAPI_disable_component(int component) {
    return guarded([=] { disable(component); });
}

TALLIS_GATE int PAPI_disable_component_by_name(const char* name) {
    return guarded([=] { disable(index_named(name)); });
}
