// This file must not see linux/perf_event.h, which libpfm4's header repeats.
#include "sources/perf/libpfm.hpp"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#include <algorithm>
#include <mutex>

#include "core/refusal.hpp"

namespace tallis::sources::perf {
namespace {

class Library {
public:
    // Null if it is not installed. Its state is global, so a caller holds `lock`.
    static const Library* load() {
        static const Library library;
        return library.ready_ ? &library : nullptr;
    }
    static inline std::mutex lock;

private:
    template <typename Function>
    Function* find(const char* name) {
        return handle_ != nullptr ? reinterpret_cast<Function*>(dlsym(handle_, name)) : nullptr;
    }

    void* handle_ = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_LOCAL);
    bool ready_ = handle_ != nullptr && find<decltype(pfm_initialize)>("pfm_initialize")() == 0;

public:
#define TALLIS_IMPORT(name) decltype(pfm_##name)* name = find<decltype(pfm_##name)>("pfm_" #name)
    TALLIS_IMPORT(get_os_event_encoding);
    TALLIS_IMPORT(get_event_info);
    TALLIS_IMPORT(get_event_attr_info);
    TALLIS_IMPORT(get_event_next);
    TALLIS_IMPORT(get_pmu_info);
    TALLIS_IMPORT(strerror);
#undef TALLIS_IMPORT
};

// Version 4.13 leaves the event code out of these, which makes them cycles or all slots.
std::uint64_t mended(std::string name, std::uint64_t config) {
    std::replace(name.begin(), name.end(), '.', ':');  // it takes either
    for (const char* mask : {"BACKEND_BOUND", "BAD_SPEC", "BR_MISPREDICT", "MEMORY_BOUND"}) {
        if ((config & 0xffU) == 0 &&
            core::name_contains(name, std::string{"TOPDOWN:"} + mask + "_SLOTS"))
            return config | 0xa4U;
    }
    return config;
}

core::Modes modes_of(const perf_event_attr& attributes) {
    if (attributes.exclude_kernel) return core::Modes::user;
    return attributes.exclude_user ? core::Modes::kernel : core::Modes::both;
}

void add_names_of(const Library& library, const char* pmu, int index,
                  std::vector<std::string>& names) {
    pfm_event_info_t event{};
    if (library.get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS) return;
    const std::string name = std::string{pmu} + "::" + event.name;
    const std::size_t before = names.size();
    for (int at = 0; at < event.nattrs; ++at) {
        pfm_event_attr_info_t attribute{};
        if (library.get_event_attr_info(index, at, PFM_OS_NONE, &attribute) == PFM_SUCCESS &&
            attribute.type == PFM_ATTR_UMASK)
            names.push_back(name + ':' + attribute.name);
    }
    if (names.size() == before) names.push_back(name);
}

}  // namespace

std::optional<LibpfmEvent> find_in_libpfm(std::string_view name) {
    const std::lock_guard guard{Library::lock};
    const Library* library = Library::load();
    if (library == nullptr) return std::nullopt;

    const std::string text{name};
    perf_event_attr attributes{};
    pfm_perf_encode_arg_t request{.attr = &attributes, .size = sizeof request};
    const int result =
        library->get_os_event_encoding(text.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_NOTSUPP) return std::nullopt;
    if (result != PFM_SUCCESS) {
        core::Refusal{
            Status::unknown_event,
            "libpfm4 cannot encode " + core::quote(name) + ": " + library->strerror(result),
            "`tallis list --native` shows each event with its unit masks"}
            .raise();
    }
    LibpfmEvent event{
        .part{attributes.type,
              {mended(text, attributes.config), attributes.config1, attributes.config2}}};
    if (attributes.exclude_host || (attributes.exclude_user && attributes.exclude_kernel)) {
        core::Refusal{Status::invalid,
                      core::quote(name) + " counts only in a guest or a hypervisor",
                      "use :u, :k or :uk"}
            .raise();
    }
    const core::Modes modes = modes_of(attributes);
    // If another default changes nothing, the name itself sets the modes.
    library->get_os_event_encoding(text.c_str(), PFM_PLM0, PFM_OS_PERF_EVENT, &request);
    if (modes_of(attributes) == modes) event.modes = modes;
    pfm_event_info_t info{};
    if (library->get_event_info(request.idx, PFM_OS_PERF_EVENT, &info) == PFM_SUCCESS)
        event.description = info.desc;
    return event;
}

std::vector<std::string> libpfm_names() {
    const std::lock_guard guard{Library::lock};
    const Library* library = Library::load();
    std::vector<std::string> names;
    for (int id = PFM_PMU_NONE; library != nullptr && id < PFM_PMU_MAX; ++id) {
        pfm_pmu_info_t pmu{};
        if (library->get_pmu_info(static_cast<pfm_pmu_t>(id), &pmu) != PFM_SUCCESS ||
            !pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = pmu.first_event; index != -1; index = library->get_event_next(index))
            add_names_of(*library, pmu.name, index, names);
    }
    return names;
}

}  // namespace tallis::sources::perf
