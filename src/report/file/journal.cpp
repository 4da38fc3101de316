#include "report/file/journal.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <system_error>

#include "core/descriptor.hpp"
#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/file/context.hpp"
#include "report/file/json.hpp"
#include "report/file/storage.hpp"

namespace tallis::report {
namespace {

// After the magic come entries, each on cache lines of its own. An unused line is all zeros.
constexpr std::string_view magic = "tallis journal 1\n";
constexpr std::size_t cache_line = 64;
constexpr std::size_t least_chunk = 65536;  // a whole number of pages on every processor

struct Entry {
    enum Kind : std::uint32_t { unused, description, region };
    std::uint32_t kind;  // written last
    std::uint32_t size;
};

constexpr std::size_t rounded(std::size_t size, std::size_t step) {
    return (size + step - 1) / step * step;
}

[[noreturn]] void raise_failure(const std::string& path, int error) {
    core::Refusal{
        Status::system,
        "cannot write " + core::quote(path) + ": " + std::generic_category().message(error),
        "set TALLIS_OUTPUT to a file in a folder that has room and is writable"}
        .raise();
}

template <typename Value>
Value take(std::string_view& bytes, std::string_view name) {
    if (bytes.size() < sizeof(Value)) raise_damaged(name, "an entry is truncated");
    Value value;
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes.remove_prefix(sizeof value);
    return value;
}

Region region_in(std::string_view bytes, std::size_t events, std::string_view name) {
    const auto entry = take<JournalRegion>(bytes, name);
    Region region{.thread = entry.thread,
                  .thread_name{entry.thread_name.data(),
                               strnlen(entry.thread_name.data(), entry.thread_name.size())},
                  .parent = entry.parent,
                  .calls = entry.calls,
                  .unfinished = entry.open,
                  .incomplete = entry.incomplete != 0 || entry.open != 0};
    for (std::size_t event = 0; event < events; ++event) {
        const auto totals = take<RegionTotals>(bytes, name);
        region.inclusive.push_back(totals.inclusive);
        region.exclusive.push_back(totals.exclusive);
        region.minimum.push_back(totals.minimum);
        region.maximum.push_back(totals.maximum);
    }
    region.name = bytes.substr(0, entry.name_size);
    return region;
}

// A call that never ended counted at least its own part and its children, up to the last marker.
void credit_unfinished(std::vector<Region>& rows) {
    std::vector<Counts> seen(rows.size());
    for (std::size_t left = rows.size(); left > 0; --left) {
        Region& region = rows[left - 1];
        if (region.unfinished != 0) {
            add_counts(seen[left - 1], region.exclusive);
            for (std::size_t event = 0; event < region.inclusive.size(); ++event)
                region.inclusive[event] = std::max(region.inclusive[event], seen[left - 1][event]);
        }
        if (region.parent != none) add_counts(at(seen, region.parent), region.inclusive);
    }
}

}  // namespace

Journal::Journal(const std::string& stem) {
    // A process keeps its id across an exec, and other machines may share the folder.
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    path_ = stem + std::to_string(getpid()) + '-' + std::to_string(now % 1'000'000'000) +
            journal_extension;
    reserve(0);
    magic.copy(free_.data(), magic.size());
    const pid_t process = getpid();
    std::memcpy(&free_[magic.size()], &process, sizeof process);
    free_ = free_.subspan(cache_line);
}

char* Journal::reserve(std::size_t size) {
    if (free_.size() < sizeof(Entry) + size) {
        const std::size_t growth =
            rounded(std::max(sizeof(Entry) + size, file_size_ / 2), least_chunk);
        const int flags = O_RDWR | O_CLOEXEC | (file_size_ == 0 ? O_CREAT | O_EXCL : 0);
        const core::Descriptor file{
            static_cast<int>(syscall(SYS_openat, AT_FDCWD, path_.c_str(), flags, 0666))};
        if (!file) raise_failure(path_, errno);
        // With blocks set aside, a full disk cannot raise SIGBUS in the program.
        const auto offset = static_cast<off_t>(file_size_);
        if (const int error = posix_fallocate(file.number(), offset, static_cast<off_t>(growth)))
            raise_failure(path_, error);
        void* memory =
            mmap(nullptr, growth, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), offset);
        if (memory == MAP_FAILED) raise_failure(path_, errno);
        free_ = chunks_.emplace_back(static_cast<char*>(memory), growth);
        file_size_ += growth;
    }
    reinterpret_cast<Entry*>(free_.data())->size = static_cast<std::uint32_t>(size);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return &free_[sizeof(Entry)];
}

void Journal::commit(std::uint32_t kind) {
    auto& entry = *reinterpret_cast<Entry*>(free_.data());
    std::atomic_ref{entry.kind}.store(kind, std::memory_order_release);
    free_ = free_.subspan(rounded(sizeof entry + entry.size, cache_line));
}

void Journal::describe(const Recording& recording) {
    events_ = recording.regions->events.size();
    const std::string text = to_json(recording);
    text.copy(reserve(text.size()), text.size());
    commit(Entry::description);
}

JournalRegion& Journal::add_region(Index parent, std::string_view name) {
    const std::size_t fixed = sizeof(JournalRegion) + events_ * sizeof(RegionTotals);
    char* bytes = reserve(fixed + name.size());
    auto* region = new (bytes)
        JournalRegion{.parent = parent, .name_size = static_cast<std::uint32_t>(name.size())};
    name.copy(bytes + fixed, name.size());
    commit(Entry::region);
    ++regions_;
    return *region;
}

Recording Journal::read() const {
    std::string bytes;
    for (const std::span<char> chunk : chunks_) bytes.append(chunk.data(), chunk.size());
    Recording recording = read_journal(bytes, path_);
    recording.ended = time_now();
    return recording;
}

bool is_journal(std::string_view bytes) {
    return bytes.starts_with(magic);
}

Recording read_journal(std::string_view bytes, std::string_view name) {
    if (bytes.size() % least_chunk != 0) raise_damaged(name, "it is truncated");
    std::string_view head = bytes.substr(magic.size());
    const auto process = take<pid_t>(head, name);
    Recording recording;
    std::vector<Region> rows;
    for (std::size_t next = cache_line; next < bytes.size();) {
        std::string_view rest = bytes.substr(next);
        const auto entry = take<Entry>(rest, name);
        // The process died as it wrote this entry, which is then the last.
        if (entry.kind == Entry::unused && entry.size != 0) break;
        if (entry.kind == Entry::unused) {
            next = rounded(next + 1, least_chunk);
            continue;
        }
        if (entry.size > rest.size()) raise_damaged(name, "it is truncated");
        if (entry.kind == Entry::description)
            recording = from_json(rest.substr(0, entry.size), name);
        if (!recording.regions) break;
        if (entry.kind == Entry::region) {
            rows.push_back(
                region_in(rest.substr(0, entry.size), recording.regions->events.size(), name));
            rows.back().process = process;
        }
        next += rounded(sizeof entry + entry.size, cache_line);
    }
    if (!recording.regions) raise_damaged(name, "its process ended before it counted anything");
    recording.regions->rows = std::move(rows);
    if (const std::string fault = fault_in(recording); !fault.empty()) raise_damaged(name, fault);
    credit_unfinished(recording.regions->rows);
    return recording;
}

}  // namespace tallis::report
