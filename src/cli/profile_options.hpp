// The subcommands that make, show and compare result files. Each is as in subcommands.hpp.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/subcommands.hpp"
#include "report/views/views.hpp"

namespace tallis::cli {

inline constexpr int limit_exceeded = 1;

struct RecordOptions {
    StatOptions counting;
    bool flat = false;
    bool roofline = false;
};

struct ReportOptions {
    std::vector<std::string> files{default_result};
    std::optional<std::string> job;
    std::optional<std::string> format;
    std::optional<std::string> output;
    std::string parts;
    report::ViewOptions view;
};

struct CompareOptions {
    std::string base;
    std::string next;
    std::vector<std::string> limits;
    std::string format = "table";
    std::size_t top = 10;
    bool highest_rank = false;
};

Choices report_formats();
Choices report_parts();
Choices comparison_formats();

int run_record(RecordOptions options);
// tallis stat --regions
int run_regions(const StatOptions& options);
int run_report(const ReportOptions& options);
int run_compare(const CompareOptions& options);

}  // namespace tallis::cli
