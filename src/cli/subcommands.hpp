// The subcommands. Each returns the exit status, or throws Error.
#pragma once

#include <tallis/types.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.hpp"

namespace tallis::cli {

// As env, nice and timeout use them, to stay clear of a command's own statuses.
inline constexpr int own_failure = 125;
inline constexpr int cannot_execute = 126;
inline constexpr int command_not_found = 127;

inline constexpr const char* default_result = "tallis.json";
inline constexpr const char* stable_notice =
    "under --stable, random bytes repeat: any key made in this run is predictable";

// The words that an option or an operand takes.
using Choices = std::vector<std::string_view>;
Choices ctl_actions();

struct StatOptions {
    std::vector<std::string> command;
    std::vector<std::string> event_lists;
    std::string metric_groups;
    unsigned detail = 0;
    std::optional<std::string> processes;
    std::optional<std::string> threads;
    std::optional<std::string> cpus;
    std::optional<std::string> cgroups;
    bool all_cpus = false;
    bool per_cpu = false;
    unsigned interval_ms = 0;  // for these three, 0 is none
    unsigned delay_ms = 0;
    unsigned timeout_ms = 0;
    std::optional<Method> method;
    bool model = false;
    core::CommandOptions run;
    std::uint64_t repeats = 1;
    std::optional<std::string> separator;
    bool json = false;
    std::optional<std::string> output;
    bool append = false;
    std::optional<std::string> name;
    bool paused = false;
    bool regions = false;
    std::optional<std::string> save;
};

struct CtlOptions {
    std::string job;
    std::string action;
    std::string events;
    bool model = false;
    unsigned wait_ms = 0;
    std::optional<std::string> separator;
    bool json = false;
};

struct ListOptions {
    std::string pattern;
    std::optional<Method> method;
    bool model = false;
    bool all = false;
    bool native = false;
    bool groups = false;
    bool json = false;
};

struct ValidateOptions {
    std::string events;
    std::optional<Method> method;
    bool model = false;
    unsigned runs = 5;
    bool json = false;
};

struct PmcOptions {
    std::string action;
    std::string argument;
    std::string layout;
    int cpu = -1;
    int counter = -1;
    bool json = false;
};

int run_stat(const StatOptions& options);
int run_ctl(const CtlOptions& options);
int run_list(const ListOptions& options);
int run_doctor();
int run_validate(const ValidateOptions& options);
int run_pmc(const PmcOptions& options);

}  // namespace tallis::cli
