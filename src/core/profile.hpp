// Where counts came from, as addresses: what a source gathers, before any name is looked up.
#pragma once

#include <sys/types.h>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace tallis::core {

enum class ProfileKind : std::uint8_t { none, flat, calls };

struct CodeFile {
    std::string path;   // empty for anonymous code; or `[vdso]`, or `[kernel]`
    pid_t process = 0;  // of anonymous code, whose perf map may name it
};

struct CodePlace {
    std::uint32_t file = 0;
    std::uint64_t offset = 0;  // in the file; for anonymous code, the address
    auto operator<=>(const CodePlace&) const = default;  // NOLINT(modernize-use-nullptr)
};

// One function, as reached through one chain of calls. A parent comes before its children.
struct CallFrame {
    static constexpr std::uint32_t no_parent = UINT32_MAX;

    std::uint32_t parent = no_parent;
    CodePlace call;           // within the calling instruction; nothing without a parent
    CodePlace function;       // anywhere in it
    std::uint64_t calls = 0;  // 0 if sampled
};

// Each list of counts has `events` values for each item, in the order of the session's events.
struct Profile {
    std::size_t events = 0;
    std::vector<CodeFile> files;
    std::vector<CodePlace> places;  // of instructions; one may appear more than once
    std::vector<std::uint64_t> place_counts;
    std::vector<CallFrame> frames;            // empty without a call graph
    std::vector<std::uint64_t> frame_counts;  // a frame's own, without its children's
    std::vector<std::uint64_t> samples;       // for each event; empty unless sampled
    std::vector<std::string> notes;           // what a reader must know, as a cause and a fix
};

// The profile of those events of a set that have one.
struct SetProfile {
    std::vector<std::size_t> events;  // their places in the set
    Profile profile;                  // a difference of counts wraps around
};

}  // namespace tallis::core
