// The running program: its modules, and the memory that it uses.
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "core/topology.hpp"
#include "papi/library.hpp"
#include "papi/machine.hpp"

namespace tallis::papi {
namespace {

using Modules = std::vector<PAPI_address_map_t>;

void extend(vptr_t& start, vptr_t& end, ElfW(Addr) from, ElfW(Addr) to) {
    if (start == nullptr) start = reinterpret_cast<vptr_t>(from);
    end = reinterpret_cast<vptr_t>(to);
}

PAPI_address_map_t map_of(const dl_phdr_info& module) {
    PAPI_address_map_t map{};
    copy_text(map.name, module.dlpi_name);
    for (const ElfW(Phdr) & segment : std::span{module.dlpi_phdr, module.dlpi_phnum}) {
        if (segment.p_type != PT_LOAD) continue;
        const ElfW(Addr) start = module.dlpi_addr + segment.p_vaddr;
        const ElfW(Addr) end = start + segment.p_filesz;
        if ((segment.p_flags & PF_X) != 0) extend(map.text_start, map.text_end, start, end);
        if ((segment.p_flags & PF_W) != 0) extend(map.data_start, map.data_end, start, end);
        if (segment.p_memsz > segment.p_filesz)
            extend(map.bss_start, map.bss_end, end, start + segment.p_memsz);
    }
    return map;
}

// The program comes first.
Modules loaded_modules() {
    Modules modules;
    dl_iterate_phdr(
        [](dl_phdr_info* module, std::size_t /*size*/, void* all) {
            const PAPI_address_map_t map = map_of(*module);
            if (map.text_start != nullptr) static_cast<Modules*>(all)->push_back(map);
            return 0;
        },
        &modules);
    return modules;
}

PAPI_exe_info_t describe_executable() {
    PAPI_exe_info_t info{.address_info = loaded_modules().at(0)};
    if (readlink("/proc/self/exe", info.fullname, sizeof info.fullname - 1) < 0)
        copy_text(info.fullname, program_invocation_name);
    const std::string_view path = info.fullname;
    copy_text(info.address_info.name, path.substr(path.rfind('/') + 1));
    return info;
}

struct Libraries {
    Modules modules;
    PAPI_shlib_info_t info{};
};

}  // namespace

PAPI_exe_info_t& executable_info() {
    static PAPI_exe_info_t info = describe_executable();
    return info;
}

PAPI_shlib_info_t& shared_library_info() {
    Modules modules = loaded_modules();
    // That leaves out the program and the vDSO, which have no path.
    std::erase_if(modules, [](const PAPI_address_map_t& module) {
        return std::string_view{module.name}.find('/') == std::string_view::npos;
    });
    const auto lock = lock_tables();
    auto& [kept, info] = the<Libraries>();
    kept = modules;
    info = {kept.empty() ? nullptr : kept.data(), static_cast<int>(kept.size())};
    return info;
}

}  // namespace tallis::papi

using namespace tallis::papi;

TALLIS_GATE const PAPI_exe_info_t* PAPI_get_executable_info() {
    return pointer_from([] { return &executable_info(); });
}

TALLIS_GATE const PAPI_shlib_info_t* PAPI_get_shared_lib_info() {
    return pointer_from([] { return &shared_library_info(); });
}

TALLIS_GATE int PAPI_get_dmem_info(PAPI_dmem_info_t* info) {
    return guarded([=] {
        require(info != nullptr, PAPI_EINVAL);
        auto fields = tallis::core::read_fields("/proc/self/status");
        require(fields.contains("VmSize"), PAPI_ESYS, "/proc cannot be read. Fix: mount it.");
        const auto kib = [&](const char* name) { return std::atoll(fields[name].c_str()); };
        *info = {.peak = kib("VmPeak"),
                 .size = kib("VmSize"),
                 .resident = kib("VmRSS"),
                 .high_water_mark = kib("VmHWM"),
                 .shared = kib("RssFile") + kib("RssShmem"),
                 .text = kib("VmExe"),
                 .library = kib("VmLib"),
                 .heap = kib("VmData"),
                 .locked = kib("VmLck"),
                 .stack = kib("VmStk"),
                 .pagesize = getpagesize(),
                 .pte = kib("VmPTE")};
    });
}
