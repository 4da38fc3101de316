#include "sources/perf/sample_log.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace tallis::sources::perf {
namespace {

// The words of each record that is used, after its header.
namespace sample {
enum : std::size_t { identifier = 1, address, process, time, period, chain_size, chain };
}
namespace mapping {
enum : std::size_t { process = 1, address, size, offset, path };
}
// Any other record ends with its process, time and identifier.
constexpr std::size_t trailer_words = 3;

perf_event_header header_of(const SampleLog::Record& record) {
    return std::bit_cast<perf_event_header>(record[0]);
}

std::array<pid_t, 2> ids_in(std::uint64_t word) {
    return std::bit_cast<std::array<pid_t, 2>>(word);
}

std::uint64_t time_of(const SampleLog::Record& record) {
    return record[header_of(record).type == PERF_RECORD_SAMPLE ? sample::time : record.size() - 2];
}

bool is_anonymous(std::string_view path) {
    if (path == "[vdso]") return false;
    return !path.starts_with('/') || path.starts_with("//anon") || path.starts_with("/memfd:") ||
           path.starts_with("/dev/zero") || path.starts_with("/anon_hugepage");
}

}  // namespace

SampleLog::SampleLog(std::size_t events, core::ProfileKind kind)
    : kind_{kind}, profile_{.events = events, .samples = std::vector<std::uint64_t>(events)} {}

void SampleLog::name_event(std::uint64_t identifier, std::size_t event, double scale) {
    events_[identifier] = {event, scale};
}

void SampleLog::settle_before(std::uint64_t time) {
    std::ranges::stable_sort(waiting_, {}, time_of);
    const auto later = std::ranges::lower_bound(waiting_, time, {}, time_of);
    std::for_each(waiting_.begin(), later, [&](const Record& record) { take(record); });
    waiting_.erase(waiting_.begin(), later);
}

void SampleLog::take(const Record& record) {
    const perf_event_header header = header_of(record);
    const auto [process, parent] = ids_in(record[1]);
    switch (header.type) {
        case PERF_RECORD_SAMPLE: return take_sample(record);
        case PERF_RECORD_MMAP: return take_mapping(record);
        case PERF_RECORD_FORK:
            if (process != parent) spaces_[process] = AddressSpace{spaces_[parent]};
            return;
        case PERF_RECORD_COMM:
            if ((header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) spaces_.erase(process);
            return;
        case PERF_RECORD_LOST: lost_ += record[2]; return;
        case PERF_RECORD_THROTTLE: throttled_ = true; return;
        default: return;
    }
}

std::uint32_t SampleLog::file_for(const std::string& path, pid_t process) {
    const auto [found, is_new] = files_.try_emplace({path, process}, profile_.files.size());
    if (is_new) profile_.files.push_back({path, process});
    return found->second;
}

// There is no record of an unmapping: a library is gone when something else takes its place.
void SampleLog::take_mapping(const Record& record) {
    const pid_t process = ids_in(record[mapping::process])[0];
    const std::uint64_t begin = record[mapping::address];
    const std::uint64_t end = begin + record[mapping::size];
    const auto* text = reinterpret_cast<const char*>(&record[mapping::path]);
    const std::string path{
        text, strnlen(text, (record.size() - mapping::path - trailer_words) * sizeof(record[0]))};

    AddressSpace& space = spaces_[process];
    for (const std::uint64_t edge : {begin, end}) {
        auto around = space.lower_bound(edge);
        if (around == space.begin() || (--around)->second.end <= edge) continue;
        space[edge] = around->second;
        around->second.end = edge;
    }
    space.erase(space.lower_bound(begin), space.lower_bound(end));
    space[begin] = is_anonymous(path)
                       ? Mapped{end, file_for("", process), 0}
                       : Mapped{end, file_for(path, 0), record[mapping::offset] - begin};
}

std::optional<core::CodePlace> SampleLog::place_of(pid_t process, std::uint64_t address) {
    const AddressSpace& space = spaces_[process];
    auto found = space.upper_bound(address);
    if (found == space.begin() || (--found)->second.end <= address) return std::nullopt;
    return core::CodePlace{found->second.file, address + found->second.bias};
}

// Which addresses share a function is not known here, so each has a frame of its own.
std::uint32_t SampleLog::frame_for(std::uint32_t parent, core::CodePlace place) {
    const auto [found, is_new] = frames_.try_emplace({parent, place}, profile_.frames.size());
    if (is_new) {
        const bool is_root = parent == core::CallFrame::no_parent;
        profile_.frames.push_back(
            {parent, is_root ? core::CodePlace{} : profile_.frames[parent].function, place});
        profile_.frame_counts.resize(profile_.frames.size() * profile_.events);
    }
    return found->second;
}

void SampleLog::take_sample(const Record& record) {
    const auto known = events_.find(record[sample::identifier]);
    if (known == events_.end()) return;
    const auto [event, scale] = known->second;
    const auto weight = static_cast<std::uint64_t>(
        std::llround(static_cast<double>(record[sample::period]) * scale));
    const pid_t process = ids_in(record[sample::process])[0];
    const bool in_user_mode =
        (header_of(record).misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    std::optional<core::CodePlace> place = in_user_mode
                                               ? place_of(process, record[sample::address])
                                               : core::CodePlace{file_for("[kernel]", 0), 0};
    if (!place) place = {file_for("", process), record[sample::address]};

    ++profile_.samples[event];
    const auto [found, is_new] = places_.try_emplace(*place, profile_.places.size());
    if (is_new) {
        profile_.places.push_back(*place);
        profile_.place_counts.resize(profile_.places.size() * profile_.events);
    }
    profile_.place_counts[found->second * profile_.events + event] += weight;
    if (kind_ != core::ProfileKind::calls) return;

    std::vector<core::CodePlace> chain{*place};
    bool is_first = true;
    for (const std::uint64_t address :
         std::span{record}.subspan(sample::chain, record[sample::chain_size])) {
        if (address >= static_cast<std::uint64_t>(PERF_CONTEXT_MAX)) continue;
        // The first is where user mode was, and the others follow a call.
        const bool is_return = !std::exchange(is_first, false);
        if (!is_return && in_user_mode) continue;
        const std::optional<core::CodePlace> caller =
            place_of(process, address - (is_return ? 1 : 0));
        if (!caller) break;  // that was no frame pointer
        chain.push_back(*caller);
    }
    std::uint32_t frame = core::CallFrame::no_parent;
    for (; !chain.empty(); chain.pop_back()) frame = frame_for(frame, chain.back());
    profile_.frame_counts[frame * profile_.events + event] += weight;
}

core::Profile SampleLog::finish(std::span<const std::optional<double>> totals) {
    settle_before(UINT64_MAX);
    std::vector<double> factors(profile_.events, 1);
    for (std::size_t event = 0; event < factors.size(); ++event) {
        double sum = 0;
        for (std::size_t index = event; index < profile_.place_counts.size();
             index += factors.size())
            sum += static_cast<double>(profile_.place_counts[index]);
        if (totals[event] && sum > 0) factors[event] = *totals[event] / sum;
    }
    for (std::vector<std::uint64_t>* counts : {&profile_.place_counts, &profile_.frame_counts}) {
        for (std::size_t index = 0; index < counts->size(); ++index) {
            std::uint64_t& count = (*counts)[index];
            count = static_cast<std::uint64_t>(
                std::llround(static_cast<double>(count) * factors[index % factors.size()]));
        }
    }
    if (lost_ != 0) {
        profile_.notes.push_back("the kernel dropped " + std::to_string(lost_) +
                                 " records, so some samples are missing or misplaced. Fix: lower "
                                 "--frequency, or raise kernel.perf_event_mlock_kb.");
    }
    if (throttled_) {
        profile_.notes.emplace_back(
            "the kernel throttled sampling, so some samples are missing. Fix: lower --frequency.");
    }
    return std::move(profile_);
}

}  // namespace tallis::sources::perf
