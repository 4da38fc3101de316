// The ways to show a recording. docs/profiles.md describes each. They may throw Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

enum class Part : std::uint8_t {
    totals,
    regions,
    functions,
    lines,
    inlined,
    calls,
    timeline,
    outliers,
    ranks
};

struct ViewOptions {
    std::optional<std::string> event;  // to sort by, or to show where only one fits
    std::vector<Part> parts;           // empty: the view's own choice
    std::size_t top = 20;
    std::string match;  // only functions and regions whose names hold this
    bool per_thread = false;
    bool with_source = false;
    std::optional<std::string> name;  // of the benchmark
};

std::string table_view(const Recording& recording, const ViewOptions& options);
std::string source_view(const Recording& recording, const ViewOptions& options);
std::string callgrind_view(const Recording& recording, const ViewOptions& options);
std::string folded_view(const Recording& recording, const ViewOptions& options);
std::string perfetto_view(const Recording& recording, const ViewOptions& options);
std::string csv_view(const Recording& recording, const ViewOptions& options);
std::string bencher_view(const Recording& recording, const ViewOptions& options);
std::string html_view(const Recording& recording, const ViewOptions& options);

}  // namespace tallis::report
