#include "core/own_io.hpp"

#include <array>
#include <cerrno>

#include "core/descriptor.hpp"
#include "core/text.hpp"
#include "io_hooks/own_traffic.hpp"

namespace tallis::core {

[[gnu::tls_model("initial-exec")]] constinit thread_local unsigned own_io_depth = 0;

namespace {

using io_hooks::own_traffic;

// rchar, wchar, syscr and syscw.
using Traffic = std::array<std::uint64_t, 4>;

constinit thread_local std::optional<Traffic> before_own_io;

// The kernel counts the read of this file after it has written the text.
std::optional<Traffic> traffic_of_thread(bool with_this_read) {
    const int saved = errno;
    std::array<char, 512> buffer;
    std::string_view text = read_start(open_to_read("/proc/thread-self/io"), buffer);
    errno = saved;
    Traffic traffic{with_this_read ? text.size() : 0, 0, with_this_read ? 1U : 0U, 0};
    for (std::uint64_t& total : traffic) {
        take_until(text, ':');
        const std::optional<std::uint64_t> number = parse_number(take_until(text, '\n'));
        if (!number) return std::nullopt;
        total += *number;
    }
    return traffic;
}

}  // namespace
}  // namespace tallis::core

using namespace tallis::core;  // NOLINT(google-build-using-namespace): C names are global

long tallis_private_read(int descriptor, void* buffer, std::size_t size, long offset) {
    const long result =
        syscall(offset < 0 ? SYS_read : SYS_pread64, descriptor, buffer, size, offset);
    const bool is_counted = result >= 0 || errno != EBADF;
    return own_io_depth == 0 && is_counted ? own_traffic.note_read(result) : result;
}

void tallis_private_begin_own_io() {
    if (own_io_depth++ != 0) return;
    before_own_io = own_traffic.watchers != 0 ? traffic_of_thread(false) : std::nullopt;
}

void tallis_private_end_own_io() {
    if (own_io_depth == 1 && before_own_io) {
        const Traffic& before = *before_own_io;
        const Traffic after = traffic_of_thread(true).value_or(before);
        own_traffic.bytes_read += after[0] - before[0];
        own_traffic.bytes_written += after[1] - before[1];
        own_traffic.reads += after[2] - before[2];
        own_traffic.writes += after[3] - before[3];
    }
    --own_io_depth;
}
