#include "sources/appio/hooking.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>

#include "core/event_name.hpp"
#include "core/own_io.hpp"
#include "io_hooks/handover.hpp"
#include "io_hooks/install.hpp"

namespace tallis::sources::appio {
namespace {

using io_hooks::Module;
using io_hooks::Word;

[[gnu::tls_model("initial-exec")]] constinit thread_local io_hooks::ThreadState thread_state;

constinit std::atomic<bool> may_have_bound_late = false;
constinit std::atomic<double> ticks_per_microsecond = 1;

template <typename Visit>
void for_each_module(Visit visit) {
    dl_iterate_phdr(
        [](dl_phdr_info* module, std::size_t /*size*/, void* data) {
            (*static_cast<Visit*>(data))(
                Module{module->dlpi_addr, {module->dlpi_phdr, module->dlpi_phnum}});
            return 0;
        },
        &visit);
}

const std::optional<Module>& loaded_libc() {
    static const std::optional<Module> libc = [] {
        std::optional<Module> found;
        for_each_module([&](const Module& module) {
            if (module.is_libc()) found = module;
        });
        return found;
    }();
    return libc;
}

// Beside the command or the library, whichever holds this code.
std::string find_auditor() {
    Dl_info ignored{};
    void* module = nullptr;
    dladdr1(reinterpret_cast<void*>(&find_auditor), &ignored, &module, RTLD_DL_LINKMAP);
    const std::string_view name = module != nullptr ? static_cast<link_map*>(module)->l_name : "";
    std::error_code error;
    const auto own = std::filesystem::canonical(name.empty() ? "/proc/self/exe" : name, error);
    return (own.parent_path() / TALLIS_AUDITOR_FROM_MODULE).lexically_normal();
}

void require_written(bool worked) {
    if (worked) return;
    core::Refusal{Status::forbidden, "the system does not let Tallis hook libc's functions",
                  "allow the program to change its mappings with mprotect, or count io:::rchar and "
                  "io:::wchar"}
        .raise();
}

// The clock and the ticks at one moment, from the closest of a few tries.
std::pair<std::chrono::steady_clock::time_point, Word> read_both_clocks() {
    std::pair<std::chrono::steady_clock::time_point, Word> best;
    Word closest = ~Word{0};
    for (int attempt = 0; attempt < 8; ++attempt) {
        const Word before = io_hooks::ticks();
        const auto now = std::chrono::steady_clock::now();
        const Word gap = io_hooks::ticks() - before;
        if (gap < closest) best = {now, before + gap / 2};
        closest = std::min(closest, gap);
    }
    return best;
}

}  // namespace

std::optional<core::Refusal> check_libc() {
    if (loaded_libc()) return std::nullopt;
    return core::Refusal{Status::unavailable, "the program does not use glibc as a shared library",
                         "link it dynamically, or count io:::rchar and io:::wchar"};
}

std::optional<core::Refusal> check_auditor() {
    static const auto& refusal = *new auto([]() -> std::optional<core::Refusal> {
        const std::string path = find_auditor();
        const std::string entry = io_hooks::auditor_variable + path;
        if (access(path.c_str(), R_OK) != 0)
            return core::Refusal{Status::unavailable, core::quote(path) + " is missing",
                                 "install Tallis again"};
        if (path.find_first_of(":$") != std::string::npos ||
            entry.size() >= io_hooks::auditor_entry.size())
            return core::Refusal{Status::unavailable,
                                 "the dynamic linker cannot be given " + core::quote(path),
                                 "move Tallis to a folder with no ':' or '$' in its path"};
        entry.copy(io_hooks::auditor_entry.data(), entry.size());
        return std::nullopt;
    }());
    return refusal;
}

void hook_calls() {
    [[maybe_unused]] static const bool is_hooked = [] {
        io_hooks::page_size = static_cast<Word>(getpagesize());
        io_hooks::state.depth_offset =
            io_hooks::word_of(&core::own_io_depth) - io_hooks::thread_pointer();
        io_hooks::state.thread_offset =
            io_hooks::word_of(&thread_state) - io_hooks::thread_pointer();
        require_written(io_hooks::redirect_symbols(*loaded_libc()));
        io_hooks::finish_installing();
        // This takes the linker's lock, so any dlopen that began before has now ended.
        Dl_info ignored{};
        dladdr(reinterpret_cast<void*>(&hook_calls), &ignored);
        bool worked = true;
        for_each_module([&](const Module& module) {
            worked = rebind(module) >= 0 && rebind_if_wrapper(module) >= 0 && worked;
        });
        require_written(worked);
        may_have_bound_late = true;
        return true;
    }();
}

void hook_execs() {
    [[maybe_unused]] static const bool is_hooked = [] {
        static_cast<void>(check_auditor());  // without it, an exec makes the counts incomplete
        const Word code = io_hooks::redirect_execve();
        require_written(code != 0);
        // Through libc, so that the translator drops any copy of the old code.
        mprotect(io_hooks::pointer_at<void>(code & -io_hooks::page_size), io_hooks::page_size,
                 PROT_READ | PROT_EXEC);
        return true;
    }();
}

bool mend_late_binding() noexcept {
    if (!may_have_bound_late.load(std::memory_order_relaxed) ||
        !may_have_bound_late.exchange(false))
        return false;
    bool had_happened = false;
    for_each_module(
        [&](const Module& module) { had_happened = rebind_calls(module) != 0 || had_happened; });
    return had_happened;
}

void calibrate_clock() {
    [[maybe_unused]] static const bool is_known = [] {
        const auto [began, first] = read_both_clocks();
        while (std::chrono::steady_clock::now() - began < std::chrono::microseconds{200}) {
        }
        const auto [ended, last] = read_both_clocks();
        ticks_per_microsecond = static_cast<double>(last - first) /
                                std::chrono::duration<double, std::micro>{ended - began}.count();
        return true;
    }();
}

std::uint64_t microseconds_in(std::uint64_t ticks) noexcept {
    return static_cast<std::uint64_t>(
        std::llround(static_cast<double>(ticks) / ticks_per_microsecond));
}

}  // namespace tallis::sources::appio
