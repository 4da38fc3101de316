// The options of the library and of its event sets.
#include <sched.h>
#include <sys/time.h>

#include <atomic>
#include <climits>
#include <csignal>

#include "papi/components.hpp"
#include "papi/event_set.hpp"
#include "papi/machine.hpp"
#include "papi/user_events.hpp"

namespace tallis::papi {
namespace {

struct Defaults {
    Settings settings;
    // Kept only to be read back: the kernel times the turns, and overflow needs no timer.
    PAPI_itimer_option_t timer{ITIMER_PROF, SIGPROF, 10'000'000, 0};
    int turn_ns = 10'000'000;
};

template <typename Change>
void change_defaults(Change change) {
    const auto lock = lock_tables();
    change(the<Defaults>());
}

Defaults defaults() {
    const auto lock = lock_tables();
    return the<Defaults>();
}

tallis_scope scope_of(const Settings& settings) {
    if (settings.granularity == PAPI_GRN_PROC) return TALLIS_SCOPE_PROCESS;
    return settings.inherits ? TALLIS_SCOPE_DESCENDANTS : TALLIS_SCOPE_THREAD;
}

tallis_status attach(tallis_set* set, const Settings& settings) {
    if (settings.cpu) return tallis_attach_cpu(set, *settings.cpu);
    if (settings.granularity == PAPI_GRN_SYS) return tallis_attach_cpu(set, sched_getcpu());
    if (!settings.thread) return tallis_detach(set);
    return settings.granularity == PAPI_GRN_PROC ? tallis_attach_process(set, *settings.thread)
                                                 : tallis_attach_thread(set, *settings.thread);
}

tallis_status apply(tallis_set* set, const Settings& old, const Settings& next) {
    static_assert(PAPI_DOM_USER == TALLIS_DOMAIN_USER && PAPI_DOM_KERNEL == TALLIS_DOMAIN_KERNEL);
    tallis_status status = TALLIS_OK;
    if (next.thread != old.thread || next.cpu != old.cpu || next.granularity != old.granularity)
        status = attach(set, next);
    if (status == TALLIS_OK && scope_of(next) != scope_of(old))
        status = tallis_set_scope(set, scope_of(next));
    if (status == TALLIS_OK && next.domain != old.domain)
        status = tallis_set_domain(set, static_cast<tallis_domain>(next.domain));
    if (status == TALLIS_OK && next.multiplexed != old.multiplexed)
        status = tallis_set_multiplexing(set, next.multiplexed);
    return status;
}

template <typename Field, typename Value>
void change_set(int handle, Field Settings::*field, Value value) {
    EventSet& set = configurable_set(handle);
    Settings wanted = set.settings;
    wanted.*field = value;
    set.configure(wanted);
}

// PAPI_DOM_ALL means all that are available.
int checked_domain(int domain) {
    require(domain >= PAPI_DOM_MIN && domain <= PAPI_DOM_MAX, PAPI_EINVAL);
    if (domain == PAPI_DOM_USER) return domain;
    const int available = available_domains();
    require(domain == PAPI_DOM_ALL || (domain & ~available) == 0, PAPI_ENOSUPP,
            "only user mode, and with a PMU and the permission kernel mode, can be counted. Fix: "
            "use PAPI_DOM_USER, or see `tallis doctor`.");
    return domain & available;
}

int checked_granularity(int granularity) {
    require(granularity >= PAPI_GRN_MIN && granularity <= PAPI_GRN_MAX &&
                (granularity & (granularity - 1)) == 0,
            PAPI_EINVAL);
    require((granularity & available_granularities) != 0, PAPI_ECMP,
            "Fix: use PAPI_GRN_THR, PAPI_GRN_PROC or PAPI_GRN_SYS.");
    return granularity;
}

void attach_thread(int handle, unsigned long thread) {
    const Settings& settings = configurable_set(handle).settings;
    require(thread != 0 && thread <= INT_MAX, PAPI_EINVAL, "that is no thread's id.");
    require(!settings.thread && !settings.cpu && settings.granularity != PAPI_GRN_SYS, PAPI_EINVAL,
            "the set is attached already.");
    change_set(handle, &Settings::thread, static_cast<int>(thread));
}

void attach_cpu(int handle, unsigned cpu) {
    const Settings& settings = configurable_set(handle).settings;
    require(cpu <= INT_MAX && !settings.thread && !settings.inherits, PAPI_EINVAL,
            "a CPU is for a set that is neither attached to a thread nor inherited.");
    change_set(handle, &Settings::cpu, static_cast<int>(cpu));
}

void detach(int handle) {
    require(configurable_set(handle).settings.thread.has_value(), PAPI_EINVAL,
            "the set is not attached.");
    change_set(handle, &Settings::thread, std::nullopt);
}

void multiplex(int handle) {
    require(!configurable_set(handle).settings.multiplexed, PAPI_EINVAL,
            "the set is multiplexed already.");
    change_set(handle, &Settings::multiplexed, true);
}

void set_default_domain(int domain, int component) {
    require_initialized();
    require_component(component);
    if (component != cpu_component) return;  // no other has a setting of its own
    change_defaults(
        [checked = checked_domain(domain)](Defaults& all) { all.settings.domain = checked; });
}

void set_default_granularity(int granularity, int component) {
    require_initialized();
    require_component(component);
    if (component != cpu_component) return;  // no other has a setting of its own
    change_defaults(
        [=](Defaults& all) { all.settings.granularity = checked_granularity(granularity); });
}

int choose_user_events(const char* path) {
    require(path != nullptr, PAPI_EINVAL);
    if (is_initialized()) return load_user_events(path);
    choose_first_user_events(path);
    return PAPI_OK;
}

void set_timer(int option, const PAPI_option_t& value) {
    change_defaults([&](Defaults& all) {
        const int ns = option == PAPI_DEF_MPX_NS ? value.multiplex.ns : value.itimer.ns;
        require(ns >= 0, PAPI_EINVAL);
        if (ns > 0) (option == PAPI_DEF_MPX_NS ? all.turn_ns : all.timer.ns) = ns;
        if (option != PAPI_DEF_ITIMER) return;
        all.timer.itimer_num = value.itimer.itimer_num;
        all.timer.itimer_sig = value.itimer.itimer_sig;
    });
}

void set_option(int option, const PAPI_option_t& value) {
    if (option != PAPI_DEBUG) require_initialized();
    switch (option) {
        case PAPI_DEBUG: return set_debug_option(value.debug);
        case PAPI_ATTACH: return attach_thread(value.attach.eventset, value.attach.tid);
        case PAPI_DETACH: return detach(value.attach.eventset);
        case PAPI_CPU_ATTACH: return attach_cpu(value.cpu.eventset, value.cpu.cpu_num);
        case PAPI_MULTIPLEX: return multiplex(value.multiplex.eventset);
        case PAPI_INHERIT:
            return change_set(value.inherit.eventset, &Settings::inherits,
                              value.inherit.inherit != PAPI_INHERIT_NONE);
        case PAPI_DOMAIN:
            return change_set(value.domain.eventset, &Settings::domain,
                              checked_domain(value.domain.domain));
        case PAPI_GRANUL:
            return change_set(value.granularity.eventset, &Settings::granularity,
                              checked_granularity(value.granularity.granularity));
        case PAPI_DEFDOM:
            return set_default_domain(value.defdomain.domain, value.defdomain.def_cidx);
        case PAPI_DEFGRN:
            return set_default_granularity(value.defgranularity.granularity,
                                           value.defgranularity.def_cidx);
        case PAPI_DEF_MPX_NS:
        case PAPI_DEF_ITIMER:
        case PAPI_DEF_ITIMER_NS: return set_timer(option, value);
        case PAPI_DATA_ADDRESS:
        case PAPI_INSTR_ADDRESS: throw Failure{PAPI_ENOSUPP, "counting cannot be kept to a range."};
        default: throw Failure{PAPI_EINVAL, "no such option can be set."};
    }
}

int fill_option(int option, PAPI_option_t& value, int component) {
    switch (option) {
        case PAPI_DEBUG: value.debug = debug_option(); break;
        case PAPI_PRELOAD: value.preload = {"LD_PRELOAD", ' ', "LD_LIBRARY_PATH", ':'}; break;
        case PAPI_HWINFO: value.hw_info = &hardware_info(); break;
        case PAPI_EXEINFO: value.exe_info = &executable_info(); break;
        case PAPI_SHLIBINFO: value.shlib_info = &shared_library_info(); break;
        case PAPI_COMPONENTINFO: value.cmp_info = component_info(component); break;
        case PAPI_DEF_MPX_NS: value.multiplex.ns = defaults().turn_ns; break;
        case PAPI_DEF_ITIMER_NS: value.itimer.ns = defaults().timer.ns; break;
        case PAPI_DEF_ITIMER: value.itimer = defaults().timer; break;
        case PAPI_DOMAIN:
            value.domain.domain = set_with(value.domain.eventset).settings.domain;
            break;
        case PAPI_GRANUL:
            value.granularity.granularity =
                set_with(value.granularity.eventset).settings.granularity;
            break;
        case PAPI_INHERIT:
            value.inherit.inherit = set_with(value.inherit.eventset).settings.inherits;
            break;
        case PAPI_MULTIPLEX:
            value.multiplex.ns = defaults().turn_ns;
            value.multiplex.flags = PAPI_MULTIPLEX_DEFAULT;
            return set_with(value.multiplex.eventset).settings.multiplexed;
        case PAPI_ATTACH:
        case PAPI_DETACH: {
            const std::optional<int> thread = set_with(value.attach.eventset).settings.thread;
            value.attach.tid = static_cast<unsigned long>(thread.value_or(0));
            return thread.has_value() == (option == PAPI_ATTACH);
        }
        case PAPI_CPU_ATTACH: {
            const std::optional<int> cpu = set_with(value.cpu.eventset).settings.cpu;
            value.cpu.cpu_num = static_cast<unsigned>(cpu.value_or(0));
            return cpu.has_value();
        }
        default: throw Failure{PAPI_EINVAL, "no such option can be read."};
    }
    return PAPI_OK;
}

int get_option(int option, PAPI_option_t* value, int component = cpu_component) {
    if (option == PAPI_LIB_VERSION) return caller_version();
    if (option != PAPI_DEBUG) require_initialized();
    switch (option) {
        case PAPI_CLOCKRATE: return hardware_info().cpu_max_mhz;
        case PAPI_MAX_CPUS: return hardware_info().ncpu;
        case PAPI_MAX_HWCTRS: return counter_count(component);
        case PAPI_MAX_MPX_CTRS: return multiplexed_counter_count();
        case PAPI_DEFDOM: return default_settings().domain;
        case PAPI_DEFGRN: return default_settings().granularity;
        default:
            require(value != nullptr, PAPI_EINVAL);
            return fill_option(option, *value, component);
    }
}

}  // namespace

Settings default_settings() {
    return defaults().settings;
}

void set_default_inheritance(bool inherits) {
    require_initialized();
    change_defaults([=](Defaults& all) { all.settings.inherits = inherits; });
}

void forget_options() {
    change_defaults([](Defaults& all) { all = {}; });
}

void EventSet::configure(const Settings& wanted) {
    try {
        core.check(apply(core.get(), settings, wanted), PAPI_ECMP);
    } catch (const Failure&) {
        apply(core.get(), wanted, settings);
        throw;
    }
    settings = wanted;
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE int PAPI_get_opt(int option, PAPI_option_t* value) {
    TALLIS_LIBRARY_CALL;
    return answered([=] { return get_option(option, value); });
}

TALLIS_GATE int PAPI_get_cmp_opt(int option, PAPI_option_t* value, int component) {
    TALLIS_LIBRARY_CALL;
    return answered([=] {
        require(component >= 0 && component < std::ssize(components), PAPI_ECMP);
        return get_option(option, value, component);
    });
}

TALLIS_GATE int PAPI_set_opt(int option, PAPI_option_t* value) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] {
        require(value != nullptr, PAPI_EINVAL);
        if (option == PAPI_USER_EVENTS_FILE) return choose_user_events(value->events_file);
        set_option(option, *value);
        return PAPI_OK;
    });
}

TALLIS_GATE int PAPI_set_cmp_domain(int domain, int component) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] { set_default_domain(domain, component); });
}

TALLIS_GATE int PAPI_set_domain(int domain) {
    TALLIS_LIBRARY_CALL;
    return PAPI_set_cmp_domain(domain, cpu_component);
}

TALLIS_GATE int PAPI_set_cmp_granularity(int granularity, int component) {
    return guarded([=] { set_default_granularity(granularity, component); });
}

TALLIS_GATE int PAPI_set_granularity(int granularity) {
    return PAPI_set_cmp_granularity(granularity, cpu_component);
}

TALLIS_GATE int PAPI_attach(int set, unsigned long thread) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] { attach_thread(set, thread); });
}

TALLIS_GATE int PAPI_detach(int set) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] { detach(set); });
}

// The kernel gives events their turns, so there is nothing to set up.
TALLIS_GATE int PAPI_multiplex_init() {
    return PAPI_OK;
}

TALLIS_GATE int PAPI_set_multiplex(int set) {
    TALLIS_LIBRARY_CALL;
    return guarded([=] { multiplex(set); });
}

TALLIS_GATE int PAPI_get_multiplex(int set) {
    return answered([=] { return int{set_with(set).settings.multiplexed}; });
}
