// Runs the kernels under each way of counting, and grades each event.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/catalogue.hpp"
#include "validate/bands.hpp"
#include "validate/kernels.hpp"

namespace tallis::validate {

enum class Verdict : std::uint8_t { pass, fail, skip };

struct Run {
    std::int64_t count = 0;
    std::int64_t expected = 0;
    Band band;
};

// One event on one kernel.
struct Check {
    Way way = Way::exact;
    std::string event;
    std::string_view kernel;  // these two are empty if the event was skipped as a whole
    std::string_view about;
    Verdict verdict = Verdict::skip;
    std::string reason;     // why there are no runs
    std::vector<Run> runs;  // it passes if each is within its band
};

struct Plan {
    std::vector<Way> ways;
    std::vector<std::string> events;  // empty: all
    bool model = false;
    unsigned runs = 5;
};

// By way, then by kernel. Throws Error for an unknown event.
std::vector<Check> validate(const core::Catalogue& catalogue, const Plan& plan);

std::string_view name_of(Way way);
std::string_view name_of(Verdict verdict);

}  // namespace tallis::validate
