// The C functions that make, change and describe sets.
#include "api/handle.hpp"

using tallis::api::guarded;
using tallis::api::KeepErrno;
using tallis::api::require_argument;

namespace {

const std::vector<tallis::core::Listing>& listings() {
    static const auto& all = *new auto(tallis::sources::catalogue().list());
    return all;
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
    return guarded(set, [&] {
        require_argument(static_cast<unsigned>(method) <= TALLIS_METHOD_EXACT, "no such method");
        tallis::core::SetOptions options = set->events.options();
        options.method = static_cast<tallis::Method>(method);
        set->events.configure(options);
    });
}

TALLIS_GATE tallis_status tallis_set_scope(tallis_set* set, tallis_scope scope) {
    TALLIS_LIBRARY_CALL;
    return guarded(set, [&] {
        require_argument(static_cast<unsigned>(scope) <= TALLIS_SCOPE_PROCESS, "no such scope");
        tallis::core::SetOptions options = set->events.options();
        options.target.scope = static_cast<tallis::Scope>(scope);
        set->events.configure(options);
    });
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

TALLIS_GATE const char* tallis_event_name(size_t index) {
    const KeepErrno keep;
    try {
        return index < listings().size() ? listings()[index].name.c_str() : nullptr;
    } catch (const std::bad_alloc&) {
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
                 static_cast<tallis_origin>(found.origin)};
    });
}
