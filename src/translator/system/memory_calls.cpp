#include "translator/system/memory_calls.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <mutex>

#include "translator/platform/program_memory.hpp"
#include "translator/runtime/process.hpp"
#include "translator/runtime/stubs.hpp"

namespace tallis::translator {
namespace {

AddressRange pages(std::uint64_t address, std::uint64_t size) {
    return {Address{address}, align_up(Address{address} + size, page_size)};
}

void note_if_writable(std::uint64_t file) {
    struct stat status {};
    if ((kernel(SYS_fcntl, file, F_GETFL) & O_ACCMODE) == O_RDWR &&
        kernel(SYS_fstat, file, &status) == 0) {
        process().code().areas().note_writable_file(status.st_ino);
    }
}

bool opens_for_writing(const SystemCall& call) {
    if (call.number == SYS_creat) return true;
    std::uint64_t flags = call.arguments[call.number == SYS_open ? 1 : 2];
    if (call.number == SYS_openat2)  // they are the first field of its open_how
        flags = read_from_program<std::uint64_t>(Address{flags}).value_or(O_RDWR);
    return (flags & O_ACCMODE) != O_RDONLY;
}

void forget_code_under(const SystemCall& call) {
    const auto& arguments = call.arguments;
    const std::lock_guard guard{process().lock()};
    switch (call.number) {
        case SYS_mmap:
            if ((arguments[2] & PROT_EXEC) != 0 && (arguments[3] & MAP_ANONYMOUS) == 0)
                note_if_writable(arguments[4]);
            if ((arguments[3] & MAP_FIXED) != 0)
                process().forget_code(pages(arguments[0], arguments[1]));
            return;
        case SYS_shmat: {
            shmid_ds status{};
            kernel(SYS_shmctl, arguments[0], IPC_STAT, &status);
            process().forget_code(pages(arguments[1], status.shm_segsz));
            return;
        }
        case SYS_shmdt:
            process().forget_code(process().code().areas().known_at(Address{arguments[0]}));
            return;
        case SYS_mremap:
            if ((arguments[3] & MREMAP_FIXED) != 0) {
                process().forget_code(pages(arguments[4], arguments[2]));
            }
            [[fallthrough]];
        default: process().forget_code(pages(arguments[0], arguments[1]));
    }
}

}  // namespace

bool may_change_code(const SystemCall& call) {
    constexpr std::uint64_t discard_locked = 24;  // MADV_DONTNEED_LOCKED
    const auto& arguments = call.arguments;
    switch (call.number) {
        case SYS_mmap: return (arguments[3] & MAP_FIXED) != 0 || (arguments[2] & PROT_EXEC) != 0;
        case SYS_madvise: return arguments[2] == MADV_DONTNEED || arguments[2] == discard_locked;
        case SYS_shmat: return (arguments[2] & SHM_REMAP) != 0;
        default: return std::ranges::count(memory_calls, call.number) != 0;
    }
}

long open_file(const SystemCall& call) {
    const long file = tallis_program_call(call);
    if (file < 0 || !opens_for_writing(call)) return file;
    const Address path{call.arguments[call.number == SYS_open || call.number == SYS_creat ? 0 : 1]};
    if (!string_in_program(path, page_size).value_or("").ends_with("mem")) return file;
    struct statfs system {};
    kernel(SYS_fstatfs, file, &system);
    const std::lock_guard guard{process().lock()};
    if (system.f_type == PROC_SUPER_MAGIC && process().code().areas().distrust_all())
        process().flush();
    return file;
}

// Before, so that nothing stale runs once the addresses are reused. After, for whatever another
// thread has translated meanwhile.
long change_memory(const SystemCall& call, long (*make)(const SystemCall&)) {
    forget_code_under(call);
    const long result = make(call);
    forget_code_under(call);
    return result;
}

}  // namespace tallis::translator
