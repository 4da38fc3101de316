#include "sources/perf/encoder.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"
#include "sources/perf/hook_events.hpp"
#include "sources/perf/libpfm.hpp"
#include "sources/perf/named_events.hpp"
#include "sources/perf/processor.hpp"
#include "sources/perf/sysfs_events.hpp"

namespace tallis::sources::perf {
namespace {

constexpr std::uint32_t spelled_kind = 0xffff'ffff;

Encoding software(const Part& part) {
    return {.kind = Kind::software, .parts{part}, .in_kernel = is_scheduler_event(part.configs[0])};
}

}  // namespace

std::string Encoder::processor() const {
    return machine_.processor.empty() ? processor_identity() : machine_.processor;
}

const ProcessorFamily& Encoder::family() const {
    const std::lock_guard guard{loading_};
    // A code means different things to different types of core.
    if (!family_) family_ = pmus_.cores().size() > 1 ? ProcessorFamily{} : family_of(processor());
    return *family_;
}

const std::vector<VendorEvent>& Encoder::vendor_events() const {
    const std::lock_guard guard{loading_};
    if (!vendor_events_) {
        vendor_events_ = machine_.tables.empty() ? std::vector<VendorEvent>{}
                                                 : read_vendor_tables(machine_.tables, processor());
    }
    return *vendor_events_;
}

std::optional<core::NativeEvent> Encoder::decode(std::string_view name) const {
    if (auto raw = raw_event(name)) return raw;
    std::optional<Encoding> found = find(name);
    if (!found) return std::nullopt;
    if (found->kind == Kind::software && !found->refusal) {
        core::NativeEvent event =
            software_event(std::string{name}, found->description, found->parts[0].configs[0]);
        event.modes = found->modes;
        return event;
    }
    const bool on_core = found->kind == Kind::core;
    return core::NativeEvent{
        .name = std::string{name},
        .description = std::move(found->description),
        .unit = found->unit,
        .code{spelled_kind, 0, std::string{name}},
        .method = on_core || found->watches_code ? Method::hardware : Method::automatic,
        .can_overflow = found->kind != Kind::machine && !found->unfiltered && !found->in_kernel,
        .has_modes = !found->unfiltered && !found->in_kernel,
        .modes = found->modes,
        .of_machine = found->kind == Kind::machine};
}

std::optional<Encoding> Encoder::find(std::string_view name) const {
    if (auto found = find_breakpoint(name)) return found;
    if (name.ends_with('/')) {
        const std::string_view pmu = core::take_until(name, '/');
        const std::string_view terms = core::take_until(name, '/');
        return name.empty() ? std::optional{encode_terms(pmus_, pmu, terms)} : std::nullopt;
    }
    if (auto found = find_core_event(pmus_, name)) return found;
    if (auto found = find_in_tables(name)) return found;
    std::optional<Encoding> tracepoint = find_tracepoint(machine_.system, name);
    if (tracepoint && !tracepoint->refusal) return tracepoint;
    std::optional<Encoding> native = find_by_libpfm(name);
    return native ? native : tracepoint;
}

std::optional<Encoding> Encoder::find_in_tables(std::string_view name) const {
    std::optional<Encoding> whole;
    for (const VendorEvent& event : vendor_events()) {
        if (!core::same_name(event.name, name)) continue;
        Encoding share = encode_terms(pmus_, event.pmu, event.fault.empty() ? event.terms : "");
        share.description = event.description;
        if (!event.fault.empty())
            share.refusal = {Status::unavailable, event.fault, "spell it out, as pmu/event=N/"};
        if (!whole || whole->refusal) {
            whole = std::move(share);
        } else if (whole->one_core_type && share.one_core_type &&
                   std::none_of(whole->parts.begin(), whole->parts.end(), [&](const Part& part) {
                       return part.type == share.parts[0].type;
                   })) {
            // A hybrid processor has a table for each type of core.
            whole->parts.push_back(share.parts[0]);
            whole->one_core_type = whole->parts.size() < pmus_.cores().size();
        }
    }
    return whole;
}

std::optional<Encoding> Encoder::find_by_libpfm(std::string_view name) const {
    std::optional<LibpfmEvent> event = find_in_libpfm(name);
    if (!event) return std::nullopt;
    const std::uint32_t type = event->part.type;
    const std::span<const Pmu> pmus = pmus_.all();
    const auto owner =
        std::find_if(pmus.begin(), pmus.end(), [&](const Pmu& pmu) { return pmu.type == type; });
    Encoding encoding;
    if (type == PERF_TYPE_SOFTWARE)
        encoding = software(event->part);
    else if (type == PERF_TYPE_TRACEPOINT)
        encoding = {.kind = Kind::hook, .parts{event->part}, .in_kernel = true};
    else if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || owner == pmus.end())
        encoding = on_every_core(event->part);
    else
        add_part(pmus_, *owner, event->part.configs, encoding);
    encoding.description = std::move(event->description);
    encoding.modes = event->modes;
    return encoding;
}

Encoding Encoder::on_every_core(const Part& plain) const {
    const std::vector<const Pmu*> cores = pmus_.cores();
    Encoding encoding;
    if (plain.type == PERF_TYPE_RAW && !cores.empty()) {
        for (const Pmu* pmu : cores) add_part(pmus_, *pmu, plain.configs, encoding);
        return encoding;
    }
    if (cores.size() < 2) return {.parts{plain}};
    for (const Pmu* pmu : cores) {
        Part& part = encoding.parts.emplace_back(plain);
        part.cpus = pmu->cpus;
        part.configs[0] |= std::uint64_t{pmu->type} << PERF_PMU_TYPE_SHIFT;
    }
    return encoding;
}

Encoding Encoder::encode(const core::EventCode& code) const {
    if (code.kind == PERF_TYPE_SOFTWARE) return software({code.kind, {code.config}});
    if (code.kind < PERF_TYPE_MAX) return on_every_core({code.kind, {code.config}});
    if (code.kind == spelled_kind)
        if (std::optional<Encoding> found = find(code.spelling)) return std::move(*found);
    return {.refusal = core::Refusal{Status::unavailable,
                                     "no event that Tallis knows on this machine matches it",
                                     "name a native one; `tallis list --native` shows them"}};
}

std::string_view Encoder::formula_of(const core::NativeEvent& event) const {
    if (event.code.kind == portable_kind && event.method == Method::automatic)
        return machine_formula(event.name, pmus_);
    if (event.code.kind != portable_kind && event.code.kind != PERF_TYPE_HARDWARE) return {};
    const auto formula = family().formulas.find(event.name);
    return formula != family().formulas.end() ? std::string_view{formula->second} : "";
}

std::vector<std::string> Encoder::discover() const {
    std::vector<std::string> names = sysfs_names(pmus_);
    for (const VendorEvent& event : vendor_events())
        if (event.name.find_first_of(" ,/{}") == std::string::npos) names.push_back(event.name);
    // Without a PMU, none of these could be counted.
    if (!pmus_.cores().empty())
        for (std::string& name : libpfm_names()) names.push_back(std::move(name));
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

const Encoder& encoder() {
    // Never destroyed, since a program may count in its exit handlers.
    static const Encoder& running = *[] {
        const char* tables = secure_getenv("TALLIS_EVENT_TABLES");
        return new Encoder{{.tables = tables != nullptr ? tables : ""}};
    }();
    return running;
}

}  // namespace tallis::sources::perf
