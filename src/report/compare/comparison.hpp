// What changed between two recordings, and whether that is within limits.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/estimate.hpp"
#include "report/file/recording.hpp"

namespace tallis::report {

enum class Subject : std::uint8_t { total, region, function };

struct Change {
    Subject subject = Subject::total;
    std::string name;  // of the region or function
    std::string event;
    std::string label;
    std::optional<long double> base;  // none if that side lacks the region or function
    std::optional<long double> next;
    Estimate difference;
    bool is_noisy = false;  // the same work may give another value
    bool is_perturbed = false;
    std::string missing;  // why there is no difference, if there is none

    // Beyond its interval, if it has one.
    [[nodiscard]] bool is_clear() const;
};

struct Comparison {
    std::vector<Change> changes;  // totals, then regions, then functions
    std::vector<std::string> warnings;
    bool ended_alike = true;  // if not, one may have done only a part of the work
};

// Throws Error if the two were counted in ways that cannot be compared.
Comparison compare(const Recording& base, const Recording& next);

// `EVENT[@NAME]=AMOUNT[%]`, where NAME is a region or a function, or `*` for every region.
struct Limit {
    std::string text;
    std::string event;
    std::string name;
    long double amount = 0;
    bool is_percent = false;
};

// These two throw Error.
Limit parse_limit(std::string_view text);

struct Verdict {
    const Limit* limit = nullptr;
    const Change* change = nullptr;
    bool fails = false;
};
std::vector<Verdict> judge(const Comparison& comparison, std::span<const Limit> limits);

struct ComparisonStyle {
    bool markdown = false;
    std::size_t top = 10;  // regions and functions, for each event
};
std::string comparison_text(const Comparison& comparison, std::span<const Verdict> verdicts,
                            const ComparisonStyle& style);

}  // namespace tallis::report
