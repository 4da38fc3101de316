// tallis-io.so: brings the hooks into a program that a counted one executes.
#include <link.h>

#include "io_hooks/handover.hpp"
#include "io_hooks/meter.hpp"
#include "io_hooks/module.hpp"

namespace tallis::io_hooks {
namespace {

// The dynamic linker reads this much of each module that it loads.
constexpr Word header_read_by_linker = 832;

// glibc passes these to every constructor. The program's own code has not run yet.
[[gnu::constructor]] void arrive(int /*count*/, char** /*arguments*/, char** environment) {
    char** end = environment;
    while (*end != nullptr) ++end;
    for (auto* item = pointer_at<Elf64_auxv_t>(word_of(end + 1)); item->a_type != AT_NULL; ++item)
        if (item->a_type == AT_PAGESZ) page_size = item->a_un.a_val;
    if (!accept_handover({environment, end})) return;

    // Some runtimes look for the auxiliary vector after the environment. To them the two freed
    // words are an entry to ignore.
    static_assert(handover_entries == 2);
    end[-2] = nullptr;
    end[-1] = pointer_at<char>(AT_IGNORE);

    const Meter meter;
    meter.add(quantity::own_reads);
    meter.add(quantity::own_bytes, header_read_by_linker);
}

}  // namespace
}  // namespace tallis::io_hooks

extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

extern "C" [[gnu::visibility("default")]] unsigned la_objopen(link_map* map, Lmid_t lmid,
                                                              uintptr_t* /*cookie*/) {
    using tallis::io_hooks::Module;
    // Only a name can tell that the module begins with its header.
    for (const char* rest = map->l_name; lmid == LM_ID_BASE && *rest != '\0'; ++rest) {
        if (!tallis::io_hooks::same_text(rest, "/libc.so.6")) continue;
        tallis::io_hooks::hook_new_program(Module::at(map->l_addr));
    }
    return 0;
}
