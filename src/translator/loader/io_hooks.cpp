#include "translator/loader/io_hooks.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "io_hooks/handover.hpp"
#include "io_hooks/install.hpp"
#include "translator/platform/program_memory.hpp"
#include "translator/system/system_calls.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker's name
extern "C" const Elf64_Ehdr __ehdr_start;

namespace tallis::translator {
namespace {

Address latest_header{};

// The dynamic linker closes each module's file once all of it is mapped.
void watch_for_libc(const SystemCall& call, long result) {
    const auto& arguments = call.arguments;
    if (call.number == SYS_mmap && !failed(result) && (arguments[3] & MAP_ANONYMOUS) == 0 &&
        arguments[5] == 0)
        latest_header = Address{to_word(result)};
    if (call.number != SYS_close) return;
    const Address header = std::exchange(latest_header, {});
    if (header == Address{} || !is_readable(header, page_size)) return;
    const auto module = io_hooks::Module::at(value_of(header));
    if (!module.is_libc()) return;
    after_system_call = nullptr;
    io_hooks::hook_new_program(module);
}

}  // namespace

void host_io_hooks(InitialStack& stack) {
    // Another auditor has a libc of its own, which only the linker can tell from the program's.
    const auto auditors = std::ranges::count_if(stack.environment(), [](std::string_view entry) {
        return entry.starts_with(io_hooks::auditor_variable) && !entry.ends_with('=') &&
               !entry.ends_with("/tallis-io.so");
    });
    if (auditors != 0 || !io_hooks::accept_handover(stack.environment())) return;
    stack.drop_entries(io_hooks::handover_entries);
    after_system_call = watch_for_libc;

    const auto own = io_hooks::Module::at(to_word(&__ehdr_start));
    for (const Elf64_Phdr& segment : own.segments()) {
        const std::uint64_t begin = own.base() + segment.p_vaddr;
        if (segment.p_type == PT_GNU_EH_FRAME) io_hooks::host.unwind_table = begin;
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
        io_hooks::host.begin = begin;
        io_hooks::host.end = begin + segment.p_memsz;
    }
}

}  // namespace tallis::translator
