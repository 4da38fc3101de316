// Turns the kernel's records of mappings, forks and samples into a profile. It makes no system
// call.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/profile.hpp"

namespace tallis::sources::perf {

// The records must be in this layout, with sample_id_all, and with call chains if it is to keep
// calls.
inline constexpr std::uint64_t sample_fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
                                               PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                               PERF_SAMPLE_PERIOD;

class SampleLog {
public:
    using Record = std::vector<std::uint64_t>;  // from its header on

    SampleLog(std::size_t events, core::ProfileKind kind);

    void name_event(std::uint64_t identifier, std::size_t event, double scale);

    // Each CPU has a ring of its own, so records wait here until all earlier ones have come.
    void add(Record record) { waiting_.push_back(std::move(record)); }
    void settle_before(std::uint64_t time);

    // An event with a total has its samples scaled to add up to that.
    core::Profile finish(std::span<const std::optional<double>> totals);

private:
    struct Mapped {
        std::uint64_t end = 0;
        std::uint32_t file = 0;
        std::uint64_t bias = 0;  // an address plus this is an offset in the file
    };
    using AddressSpace = std::map<std::uint64_t, Mapped>;

    void take(const Record& record);
    void take_mapping(const Record& record);
    void take_sample(const Record& record);
    std::uint32_t file_for(const std::string& path, pid_t process);
    std::optional<core::CodePlace> place_of(pid_t process, std::uint64_t address);
    std::uint32_t frame_for(std::uint32_t parent, core::CodePlace place);

    core::ProfileKind kind_;
    core::Profile profile_;
    std::vector<Record> waiting_;
    std::unordered_map<std::uint64_t, std::pair<std::size_t, double>> events_;
    std::unordered_map<pid_t, AddressSpace> spaces_;
    std::map<std::pair<std::string, pid_t>, std::uint32_t> files_;
    std::map<core::CodePlace, std::size_t> places_;
    std::map<std::pair<std::uint32_t, core::CodePlace>, std::uint32_t> frames_;
    std::uint64_t lost_ = 0;
    bool throttled_ = false;
};

}  // namespace tallis::sources::perf
