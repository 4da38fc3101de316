// What the high-level calls recorded, and the file that it is written to.
#pragma once

#include <tallis/types.hpp>

#include <deque>
#include <span>
#include <string>

#include "core/regions.hpp"

namespace tallis::papi {

// A visit's values begin with the real cycles and the real time. The events follow.
inline constexpr std::size_t clock_values = 2;

struct Column {
    std::string name;
    const char* component;
    bool instant = false;
    Origin origin = Origin::exact;  // the least certain in any thread
    bool perturbed = false;
};

struct RegionReport {
    std::span<const Column> columns;
    bool times_perturbed = false;
    std::span<const std::deque<core::Visit>> threads;
};

// Chooses the folder. If that holds an earlier run, it is renamed, and so kept.
std::string prepare_report_folder();
// Never replaces a file. If it cannot be written, the report goes to stderr.
void write_report(const std::string& folder, const RegionReport& report);

}  // namespace tallis::papi
