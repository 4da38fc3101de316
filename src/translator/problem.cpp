#include "translator/problem.hpp"

#include "translator/platform/mapping.hpp"
#include "translator/platform/processor.hpp"
#include "translator/runtime/settings.hpp"

namespace tallis::translator {

Explanation explain(Problem problem) {
    switch (problem) {
        case Problem::none: break;
        case Problem::unsupported_processor:
            return {"exact counting needs AVX, XSAVEOPT and FSGSBASE, and one of them is missing",
                    "use a processor from 2013 or later and Linux 5.9 or later; in a virtual "
                    "machine, pass the host's CPU features through"};
        case Problem::no_executable_memory:
            return {"the system refuses the writable, executable memory that holds translated code",
                    "allow it for this program (SELinux's execmem, systemd's "
                    "MemoryDenyWriteExecute=no), or count with a PMU"};
        case Problem::no_shared_memory:
            return {"System V shared memory, which collects each thread's counts, is not available",
                    "allow shmget and shmat, or raise kernel.shmmax and kernel.shmall"};
        case Problem::out_of_memory:
            return {"there is no address space for the translator's tables",
                    "raise `ulimit -v` and `ulimit -d` by 1 GB, or set TALLIS_CODE_CACHE_KB to "
                    "less than 131072"};
        case Problem::no_launcher:
            return {"libexec/tallis/tallis-run is missing, or this user may not run it",
                    "install Tallis whole, in a folder that every user of the job can read"};
        case Problem::bad_setting:
            return {"TALLIS_SCHEME or TALLIS_CODE_CACHE_KB has a value that cannot be used",
                    "set TALLIS_SCHEME to avx, or to avx512 if the processor has it, and "
                    "TALLIS_CODE_CACHE_KB to a number from 16 to 131072; or unset them"};
        case Problem::unsupported_cpu_level:
            return {"this processor lacks instructions of the CPU level that was asked for",
                    "choose a lower level, from 1 to 4"};
        case Problem::too_many_measurements:
            return {"16 overflow handlers are running in this thread already",
                    "stop a set that has one first"};
        case Problem::too_many_groups:
            return {
                "64 sets that follow other threads are running, or are stopped while a thread or "
                "process that they follow lives on",
                "destroy one of them, or use one set again for each measurement"};
        case Problem::unreachable_thread:
            return {"a thread has ended, or cannot be reached through /proc and signal 33",
                    "stop a set before its thread ends; for process scope, mount /proc, and start "
                    "the set before any thread that blocks every signal"};
        case Problem::unknown_instruction:
            return {"the program ran an instruction that the decoder does not know, or cannot read",
                    "build the program for an older processor, or run it with --stable so that "
                    "its libraries choose older routines"};
        case Problem::not_64_bit:
            return {"32-bit code ran, and only 64-bit code is translated",
                    "use a 64-bit build, or count with a PMU"};
        case Problem::privileged_program:
            return {
                "a program that gains privileges ran, and it cannot be translated without "
                "losing them",
                "count as the user that the program runs as, or count a copy without the "
                "set-user-ID bit, set-group-ID bit or file capabilities"};
        case Problem::unreadable_program:
            return {"a program ran that could be executed but not opened for reading",
                    "give this user read permission on it, and leave a descriptor free below "
                    "`ulimit -n`"};
        case Problem::foreign_format:
            return {"a program ran that is neither an x86-64 ELF file nor a #! script",
                    "name its interpreter on the command line"};
        case Problem::exec_not_followed:
            return {
                "a process ran a new program where Tallis's launcher or shared memory is out "
                "of reach, such as another root folder or IPC namespace",
                "run Tallis inside that environment"};
        case Problem::killed:
            return {"a thread was killed while it ran, with its latest counts still in registers",
                    "end it with any signal but SIGKILL, and leave SIGSEGV and the other faults "
                    "unblocked"};
        case Problem::still_running:
            return {
                "a thread is stopped or out of reach, with its latest counts still in registers",
                "let it continue, then read again"};
        case Problem::stopped_at_start:
            return {
                "a process was stopped or out of reach when the set started, so its earlier work "
                "cannot be told apart",
                "let it continue, then reset the set"};
        case Problem::too_many_threads:
            return {
                "more threads ran than can be told apart (262,144 at once, or 1,048,576 in "
                "all when each is reported)",
                "count without --per-thread"};
        case Problem::debugged:
            return {"a debugger took the program over, and it ran on natively",
                    "count without the debugger, or keep breakpoints out of counted regions"};
        case Problem::profile_full:
            return {
                "the profile has no more room: it holds 32 million instructions, 32 million "
                "call frames, and 2,048 threads at once",
                "record a shorter run or fewer threads, or leave out the call graph"};
        case Problem::translator_failed:
            return {"the translator failed, and ended the program",
                    "report the message that it printed"};
        case Problem::escaped:
            return {
                "the program ran natively for a while: it jumped out of an overflow handler, "
                "or out of a signal handler that was set with a system call of its own",
                "return from overflow handlers, and set signal handlers through libc"};
    }
    return {};
}

Problem check_machine() {
    if (!processor().supported) return Problem::unsupported_processor;
    if (!settings_from_environment()) return Problem::bad_setting;
    const Mapping trial{page_size, PROT_READ | PROT_WRITE | PROT_EXEC};
    return trial.is_mapped() ? Problem::none : Problem::no_executable_memory;
}

}  // namespace tallis::translator
