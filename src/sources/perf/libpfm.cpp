// This file must not see linux/perf_event.h, which libpfm4's header repeats.
#include "sources/perf/libpfm.hpp"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#include <algorithm>
#include <mutex>

#include "core/own_io.hpp"
#include "core/refusal.hpp"

namespace tallis::sources::perf {
namespace {

// Its state is global, so a caller holds this.
constinit std::mutex library_lock;

struct Library {
    decltype(&pfm_get_os_event_encoding) get_os_event_encoding = nullptr;
    decltype(&pfm_get_event_info) get_event_info = nullptr;
    decltype(&pfm_get_event_attr_info) get_event_attr_info = nullptr;
    decltype(&pfm_get_event_next) get_event_next = nullptr;
    decltype(&pfm_get_pmu_info) get_pmu_info = nullptr;
    decltype(&pfm_strerror) strerror = nullptr;
};

std::optional<Library> open_library() {
    const core::OwnIo own;
    void* handle = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) return std::nullopt;
    const auto find = [&]<typename Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(dlsym(handle, name));
    };
    decltype(&pfm_initialize) initialize = nullptr;
    Library library;
    find(initialize, "pfm_initialize");
    find(library.get_os_event_encoding, "pfm_get_os_event_encoding");
    find(library.get_event_info, "pfm_get_event_info");
    find(library.get_event_attr_info, "pfm_get_event_attr_info");
    find(library.get_event_next, "pfm_get_event_next");
    find(library.get_pmu_info, "pfm_get_pmu_info");
    find(library.strerror, "pfm_strerror");
    return initialize() == PFM_SUCCESS ? std::optional{library} : std::nullopt;
}

// Null if it is not installed.
const Library* loaded_library() {
    static const std::optional<Library> library = open_library();
    return library ? &*library : nullptr;
}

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
    const std::lock_guard guard{library_lock};
    const Library* library = loaded_library();
    if (library == nullptr) return std::nullopt;

    const core::OwnIo own;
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
    const std::lock_guard guard{library_lock};
    const Library* library = loaded_library();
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
