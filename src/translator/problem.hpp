// Why exact counting cannot start, or why a count missed something.
#pragma once

#include <cstdint>
#include <string_view>

namespace tallis::translator {

enum class Problem : std::uint8_t {
    none,

    // Counting cannot start.
    unsupported_processor,
    no_executable_memory,
    no_shared_memory,
    out_of_memory,
    no_launcher,
    bad_setting,
    unsupported_cpu_level,
    too_many_measurements,
    too_many_groups,
    unreachable_thread,

    // Counting ran, and missed something.
    unknown_instruction,
    not_64_bit,
    privileged_program,
    unreadable_program,
    foreign_format,
    exec_not_followed,
    killed,
    still_running,
    stopped_at_start,
    too_many_threads,
    escaped,
    debugged,
    profile_full,
    translator_failed,
};

struct Explanation {
    std::string_view cause;
    std::string_view fix;
};

Explanation explain(Problem problem);

// Whether this machine lets the translator run. Costs a few system calls.
Problem check_machine();

}  // namespace tallis::translator
