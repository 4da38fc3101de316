// The C functions that make, change and describe sets.
#include <map>
#include <mutex>
#include <set>

#include "api/handle.hpp"
#include "sources/perf/places.hpp"
#include "sources/perf/pmu_probe.hpp"

using tallis::api::guarded;
using tallis::api::KeepErrno;
using tallis::api::require_argument;
using tallis::core::Attachment;
using tallis::core::SetOptions;

namespace {

const std::vector<tallis::core::Listing>& listings() {
    static const auto& all = *new auto(tallis::sources::catalogue().list());
    return all;
}

template <typename Change>
tallis_status reconfigure(tallis_set* set, Change change) {
    return guarded(set, [&] {
        tallis::core::SetOptions options = set->events.options();
        change(options);
        set->events.configure(options);
    });
}

template <typename Make>
tallis_status attach(tallis_set* set, Make make_attachment) {
    return reconfigure(set, [&](tallis::core::SetOptions& options) {
        options.target.attachment = make_attachment();
        tallis::sources::perf::require_present(options.target.attachment);
    });
}

}  // namespace

TALLIS_GATE const char* tallis_version() {
    return TALLIS_VERSION;
}

TALLIS_GATE tallis_set* tallis_create() {
    const KeepErrno keep;
    try {
        return new tallis_set;
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

TALLIS_GATE void tallis_destroy(tallis_set* set) {
    TALLIS_LIBRARY_CALL;
    const KeepErrno keep;
    delete set;
}

TALLIS_GATE const char* tallis_error(const tallis_set* set) {
    return set != nullptr ? set->error.data() : "the set is null";
}

TALLIS_GATE tallis_status tallis_add(tallis_set* set, const char* events) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [=] {
        require_argument(events != nullptr, "the event list is null");
        set->events.add(events);
    });
}

TALLIS_GATE tallis_status tallis_add_formula(tallis_set* set, const char* name,
                                             const char* formula) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [=] {
        require_argument(name != nullptr && formula != nullptr, "the name or the formula is null");
        set->events.add_formula(name, formula);
    });
}

TALLIS_GATE tallis_status tallis_remove(tallis_set* set, size_t index) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [=] { set->events.remove(index); });
}

TALLIS_GATE size_t tallis_size(const tallis_set* set) {
    return set != nullptr ? set->events.size() : 0;
}

TALLIS_GATE tallis_status tallis_set_method(tallis_set* set, tallis_method method) {
    TALLIS_LIBRARY_CALL;
    return reconfigure(set, [&](SetOptions& options) {
        require_argument(static_cast<unsigned>(method) <= TALLIS_METHOD_EXACT, "no such method");
        options.method = static_cast<tallis::Method>(method);
    });
}

TALLIS_GATE tallis_status tallis_set_scope(tallis_set* set, tallis_scope scope) {
    TALLIS_LIBRARY_CALL;
    return reconfigure(set, [&](SetOptions& options) {
        require_argument(static_cast<unsigned>(scope) <= TALLIS_SCOPE_PROCESS, "no such scope");
        options.target.scope = static_cast<tallis::Scope>(scope);
    });
}

TALLIS_GATE tallis_status tallis_set_domain(tallis_set* set, tallis_domain domain) {
    TALLIS_LIBRARY_CALL;
    return reconfigure(set, [&](SetOptions& options) {
        require_argument(static_cast<unsigned>(domain) - 1 < TALLIS_DOMAIN_BOTH, "no such domain");
        options.target.domain = static_cast<tallis::core::Modes>(domain);
    });
}

TALLIS_GATE tallis_status tallis_set_multiplexing(tallis_set* set, int allowed) {
    TALLIS_LIBRARY_CALL;
    return reconfigure(set, [=](SetOptions& options) { options.target.multiplex = allowed != 0; });
}

TALLIS_GATE tallis_status tallis_set_modelling(tallis_set* set, int allowed) {
    TALLIS_LIBRARY_CALL;
    return reconfigure(set, [=](SetOptions& options) { options.target.model = allowed != 0; });
}

TALLIS_GATE int tallis_is_modelling(tallis_set* set) {
    TALLIS_LIBRARY_CALL;
    bool allowed = false;
    guarded(set, [&] { allowed = set->events.options().target.models(); });
    return allowed ? 1 : 0;
}

TALLIS_GATE tallis_status tallis_attach_thread(tallis_set* set, int thread) {
    TALLIS_LIBRARY_CALL;
    return attach(set, [=] { return Attachment{.threads{thread}}; });
}

TALLIS_GATE tallis_status tallis_attach_process(tallis_set* set, int process) {
    TALLIS_LIBRARY_CALL;
    return attach(set, [=] { return Attachment{.processes{process}}; });
}

TALLIS_GATE tallis_status tallis_attach_cpu(tallis_set* set, int cpu) {
    TALLIS_LIBRARY_CALL;
    return attach(set, [=] {
        return cpu == TALLIS_ALL_CPUS ? Attachment{.cpus = tallis::sources::perf::online_cpus()}
                                      : Attachment{.cpus{cpu}};
    });
}

TALLIS_GATE tallis_status tallis_attach_cgroup(tallis_set* set, const char* cgroup) {
    TALLIS_LIBRARY_CALL;
    return attach(set, [=] {
        require_argument(cgroup != nullptr && *cgroup != '\0', "the cgroup has no name");
        return Attachment{.cpus = tallis::sources::perf::online_cpus(), .cgroup = cgroup};
    });
}

TALLIS_GATE tallis_status tallis_detach(tallis_set* set) {
    TALLIS_LIBRARY_CALL;
    return attach(set, [] { return Attachment{}; });
}

TALLIS_GATE tallis_method tallis_chosen_method(const tallis_set* set) {
    return set != nullptr ? static_cast<tallis_method>(set->events.method()) : TALLIS_METHOD_AUTO;
}

TALLIS_GATE tallis_status tallis_on_overflow(tallis_set* set, size_t index, uint64_t period,
                                             tallis_overflow_handler handler, void* user_data) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [=] {
        tallis::core::OverflowHandler bound;
        if (handler != nullptr) {
            bound = [=](std::size_t position, void* address, void* context) {
                handler(set, position, address, context, user_data);
            };
        }
        set->events.call_every(index, period, std::move(bound));
    });
}

TALLIS_GATE size_t tallis_hardware_counters() {
    const KeepErrno keep;
    try {
        return tallis::sources::perf::count_counters().general;
    } catch (const std::exception&) {
        return 0;
    }
}

TALLIS_GATE const char* tallis_event_name(size_t index) {
    const KeepErrno keep;
    try {
        if (index < listings().size()) return listings()[index].name.c_str();
        static const auto& native = *new auto(tallis::sources::catalogue().discover());
        index -= listings().size();
        return index < native.size() ? native[index].name.c_str() : nullptr;
    } catch (const std::exception&) {
        return nullptr;
    }
}

TALLIS_GATE const char* tallis_source_event_name(const char* source, size_t index) {
    // The caller keeps the pointer, so each name is kept for good.
    static auto& kept = *new std::set<std::string>;
    static auto& latest = *new std::map<const tallis::core::Source*, std::vector<std::string>>;
    static constinit std::mutex lock;
    const KeepErrno keep;
    try {
        for (const tallis::core::Source* known : tallis::sources::catalogue().sources()) {
            if (source == nullptr || !known->is_qualified() ||
                !tallis::core::same_name(source, known->name()))
                continue;
            const std::lock_guard guard{lock};
            std::vector<std::string>& names = latest[known];
            if (index == 0 || names.empty()) names = known->discover();
            if (index >= names.size()) break;
            return kept.insert(std::string{known->name()} + ":::" + names[index]).first->c_str();
        }
        return nullptr;
    } catch (const std::exception&) {
        return nullptr;
    }
}

TALLIS_GATE tallis_status tallis_describe(tallis_set* set, const char* event,
                                          tallis_event_info* info) {
    return guarded(set, [=] {
        require_argument(event != nullptr && info != nullptr, "the event or the result is null");
        const tallis::core::Description& found = set->description =
            describe(tallis::sources::catalogue(), event, set->events.options());
        set->refusal = found.refusal ? found.refusal->text() : "";
        *info = {found.name.c_str(),
                 found.description.c_str(),
                 found.unit.c_str(),
                 found.source.c_str(),
                 found.formula.c_str(),
                 set->refusal.c_str(),
                 found.refusal ? static_cast<tallis_status>(found.refusal->status) : TALLIS_OK,
                 static_cast<tallis_origin>(found.origin),
                 found.instant,
                 found.real};
    });
}
