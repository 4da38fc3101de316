#include "sources/perf/hook_events.hpp"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include <bit>
#include <cerrno>

#include "core/text.hpp"

namespace tallis::sources::perf {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t instruction_watch_length = sizeof(long);
#else
constexpr std::uint64_t instruction_watch_length = 4;
#endif

std::uint32_t access_of(std::string_view letters) {
    if (letters.empty() || letters == "rw" || letters == "wr") return HW_BREAKPOINT_RW;
    if (letters == "r") return HW_BREAKPOINT_R;
    if (letters == "w") return HW_BREAKPOINT_W;
    return letters == "x" ? HW_BREAKPOINT_X : HW_BREAKPOINT_EMPTY;
}

bool is_identifier(std::string_view text) {
    constexpr std::string_view letters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

}  // namespace

std::optional<Encoding> find_breakpoint(std::string_view name) {
    if (!core::same_name(name.substr(0, 4), "mem:")) return std::nullopt;
    std::string_view rest = name.substr(4);
    std::string_view range = core::take_until(rest, ':');
    const std::uint32_t access = access_of(rest);
    const auto address = core::parse_number(core::take_until(range, '/'));
    const std::uint64_t usual = access == HW_BREAKPOINT_X ? instruction_watch_length : 4;
    const std::uint64_t length = range.empty() ? usual : core::parse_number(range).value_or(0);
    if (!address || access == HW_BREAKPOINT_EMPTY || !std::has_single_bit(length) || length > 8) {
        core::Refusal{Status::invalid, core::quote(name) + " is not a breakpoint",
                      "write mem:0xADDRESS[/1|2|4|8][:r|w|rw|x]"}
            .raise();
    }
    return Encoding{.kind = Kind::hook,
                    .parts{{PERF_TYPE_BREAKPOINT, {0, *address, length}, access}},
                    .watches_code = access == HW_BREAKPOINT_X,
                    .description = "Accesses to an address"};
}

std::optional<Encoding> find_tracepoint(const std::string& system, std::string_view name) {
    const std::string_view subsystem = core::take_until(name, ':');
    // A shorter ending is a modifier that Tallis lacks, such as `:pp`.
    if (!is_identifier(subsystem) || !is_identifier(name) || name.size() < 4) return std::nullopt;
    Encoding encoding{.kind = Kind::hook,
                      .in_kernel = true,
                      .watches_code = subsystem == "uprobes" || subsystem.starts_with("probe_") ||
                                      subsystem.starts_with("sdt_"),
                      .description = "A tracepoint"};
    bool forbidden = false;
    for (const char* mount : {"/kernel/tracing/events/", "/kernel/debug/tracing/events/"}) {
        std::string path = system + mount;
        if (eaccess(path.c_str(), X_OK) != 0) {
            forbidden = forbidden || errno == EACCES;
            continue;
        }
        const auto id = core::read_file(path.append(subsystem).append("/").append(name) + "/id");
        if (!id && errno != EACCES) return std::nullopt;
        forbidden = !id;
        const auto number = core::parse_number(id.value_or(""));
        if (!number) break;
        encoding.parts.push_back({PERF_TYPE_TRACEPOINT, {*number}});
        return encoding;
    }
    encoding.refusal =
        forbidden
            ? core::Refusal{Status::forbidden, "this user may not read the tracepoints",
                            "run as root, or open /sys/kernel/tracing to this user"}
            : core::Refusal{Status::unavailable, "if it is a tracepoint, they are not mounted",
                            "run `mount -t tracefs none /sys/kernel/tracing` as root"};
    return encoding;
}

}  // namespace tallis::sources::perf
