#include "translator/region/libc_hooks.hpp"

#include <gnu/libc-version.h>
#include <link.h>

#include <bitset>
#include <cstring>
#include <mutex>
#include <string_view>

#include "translator/emit/assembler.hpp"
#include "translator/platform/memory_map.hpp"
#include "translator/platform/program_memory.hpp"
#include "translator/region/own_thread.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"
#include "translator/system/memory_calls.hpp"
#include "translator/system/memory_locking.hpp"

namespace tallis::translator {

using CallTable = std::array<bool, 512>;

extern "C" const CallTable tallis_hooked_calls;  // for tallis_native_call

constexpr CallTable tallis_hooked_calls = [] {
    CallTable table{};
    for (const long number : memory_calls) table[static_cast<std::size_t>(number)] = true;
    table[SYS_mlockall] = table[SYS_rt_sigaction] = table[SYS_sigaltstack] = true;
    return table;
}();

namespace {

constexpr std::size_t patch_size = 5;
constexpr std::string_view system_call{"\x0f\x05"};
constexpr char move_to_eax = '\xb8';
constexpr std::string_view load_sixth_argument{"\x4c\x8b\x4c\x24\x08"};  // ends syscall(2)'s set-up
constexpr std::size_t any_call = std::tuple_size_v<CallTable>;

using FoundCalls = std::bitset<any_call + 1>;

std::array<AddressRange, 2> stub_pages;

AddressRange code_segment_around(Address address) {
    struct Search {
        Address address;
        AddressRange found;
    } search{address, {}};
    dl_iterate_phdr(
        [](dl_phdr_info* module, std::size_t, void* data) {
            auto& [wanted, found] = *static_cast<Search*>(data);
            AddressRange code;
            bool is_here = false;
            for (const Elf64_Phdr& segment : std::span{module->dlpi_phdr, module->dlpi_phnum}) {
                if (segment.p_type != PT_LOAD) continue;
                const Address begin{module->dlpi_addr + segment.p_vaddr};
                const AddressRange range{begin, begin + segment.p_memsz};
                is_here = is_here || range.contains(wanted);
                if ((segment.p_flags & PF_X) != 0) code = range;
            }
            if (is_here) found = code;
            return is_here ? 1 : 0;
        },
        &search);
    return search.found;
}

Mapping map_page_near(AddressRange code) {
    MemoryMap map;
    Address previous_end{0x1'0000};
    while (const std::optional<MappedArea> area = map.next()) {
        const Address page = area->range.begin - page_size;
        const bool is_free = page >= std::exchange(previous_end, area->range.end);
        if (!is_free || area->name == "[stack]" || !fits_32_bits(page - code.end - page_size) ||
            !fits_32_bits(page + 2 * page_size - code.begin)) {
            continue;
        }
        Mapping mapping{page_size, PROT_READ | PROT_WRITE | PROT_EXEC, page};
        if (mapping.range().begin == page) return mapping;
    }
    return {};
}

// The call that the instruction before a `syscall` sets up, if we want to see it.
std::optional<std::size_t> hooked_call(std::string_view before) {
    if (before == load_sixth_argument) return any_call;
    std::uint32_t number = 0;
    std::memcpy(&number, &before[1], sizeof number);
    const bool is_hooked =
        before.front() == move_to_eax && number < any_call && tallis_hooked_calls[number];
    return is_hooked ? std::optional<std::size_t>{number} : std::nullopt;
}

//     mov eax, 10    =>    jmp stub        stub:  mov eax, 10
//     syscall              syscall                lea rcx, [the syscall]
//                                                 jmp tallis_native_call
bool patch(Address site, Xbyak::CodeGenerator& stubs) {
    Patch record{site};
    std::memcpy(record.original.data(), pointer_to(site), patch_size);
    if (!process().code().add_patch(record)) return false;
    const Address stub = address_of(stubs.getCurr());
    stubs.db(record.original.data(), patch_size);
    stubs.mov(stubs.rcx, value_of(site + patch_size));
    stubs.mov(stubs.r11, value_of(address_of(tallis_native_call)));
    stubs.jmp(stubs.r11);

    // One store replaces one instruction, so a thread that is running it sees the old or the new.
    constexpr std::uint64_t near_jump = 0xe9;
    constexpr std::uint64_t replaced = (std::uint64_t{1} << 8 * patch_size) - 1;
    const std::uint64_t jump = near_jump | (stub - (site + patch_size)) << 8U;
    asm volatile("movq %1, %0"
                 : "=m"(*pointer_to<std::uint64_t>(site))
                 : "r"((*read_from_program<std::uint64_t>(site) & ~replaced) | (jump & replaced)));
    return true;
}

FoundCalls hook_module(AddressRange code, AddressRange& stub_page) {
    FoundCalls found;
    Mapping page = map_page_near(code);
    // All of it at once, so that the mapping is not split.
    const Address first_page = align_down(code.begin, page_size);
    const auto protect = [&](int protection) {
        return kernel(SYS_mprotect, first_page, code.end - first_page, protection) == 0;
    };
    if (!page.is_mapped()) return found;
    Xbyak::CodeGenerator stubs{page_size, page.data()};
    const std::lock_guard guard{process().lock()};
    if (!protect(PROT_READ | PROT_WRITE | PROT_EXEC)) return found;
    stub_page = page.release();

    const std::string_view text{pointer_to<char>(code.begin), code.size()};
    for (std::size_t at = text.find(system_call[1], patch_size + 1); at != std::string_view::npos;
         at = text.find(system_call[1], at + 1)) {
        if (text[at - 1] != system_call[0]) continue;
        const std::size_t site = at - 1 - patch_size;
        const std::optional<std::size_t> call = hooked_call(text.substr(site, patch_size));
        if (call && patch(code.begin + site, stubs)) found.set(*call);
    }
    protect(PROT_READ | PROT_EXEC);
    kernel(SYS_mprotect, stub_page.begin, page_size, PROT_READ | PROT_EXEC);
    return found;
}

}  // namespace

bool is_hook_stub(Address pc) {
    return std::ranges::any_of(stub_pages, [&](AddressRange page) { return page.contains(pc); });
}

bool install_libc_hooks() {
    // Data, since a function's address may be that of a PLT stub, or of a wrapper.
    const FoundCalls in_libc =
        hook_module(code_segment_around(address_of(gnu_get_libc_version())), stub_pages[0]);
    bool sees_dlclose = true;
    if (const Address linker{_r_debug.r_ldbase}; linker != Address{}) {
        sees_dlclose = hook_module(code_segment_around(linker), stub_pages[1])[SYS_munmap];
    }
    return sees_dlclose && in_libc[SYS_mmap] && in_libc[SYS_munmap] && in_libc[SYS_mprotect] &&
           in_libc[SYS_rt_sigaction];
}

long tallis_on_native_call(const SystemCall& call) {
    if (call.number == SYS_mlockall) return lock_program_memory(call);
    const bool is_about_signals = call.number == SYS_rt_sigaction || call.number == SYS_sigaltstack;
    if (!is_about_signals && !may_change_code(call)) return kernel(call);
    const SignalsBlocked blocked;
    notice_native_fork();
    if (!is_about_signals) return change_memory(call, kernel);

    // A vfork child has our memory, and signal state of its own.
    const bool is_own_process = own_process_id() == process().id();
    if (call.number == SYS_rt_sigaction) {
        ActionTable& actions = process().actions();
        return is_own_process ? actions.exchange(call) : actions.exchange_elsewhere(call);
    }
    if (Thread* thread = thread_data.thread; thread != nullptr && is_own_process) {
        return_signal_stack(*thread);
        thread->attention |= attention::changes;
    }
    return kernel(call);
}

}  // namespace tallis::translator
