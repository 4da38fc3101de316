#include "report/file/launcher.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "core/event_name.hpp"
#include "core/text.hpp"
#include "core/topology.hpp"

namespace tallis::report {
namespace {

std::string launcher_text(const char* variable) {
    const char* text = secure_getenv(variable);
    return std::string{core::trimmed(text != nullptr ? text : "")};
}

std::optional<int> launcher_number(const char* variable) {
    const auto number = core::parse_number(launcher_text(variable));
    return number && *number < INT_MAX ? std::optional{static_cast<int>(*number)} : std::nullopt;
}

// MPICH's launcher names its job in no variable, but it tells its proxy on each host the address at
// which it listens. The system picks that port afresh, unless the user has given a range.
std::string hydra_job() {
    for (const char* range : {"MPIEXEC_PORT_RANGE", "MPIEXEC_PORTRANGE", "MPICH_PORT_RANGE",
                              "MPIR_CVAR_CH3_PORT_RANGE"})
        if (!launcher_text(range).empty()) return "";
    for (std::string process = std::to_string(getppid()); !process.empty();) {
        const std::string folder = "/proc/" + process;
        const std::string text = core::read_file(folder + "/cmdline").value_or("");
        process = core::read_fields((folder + "/status").c_str())["PPid"];
        std::string_view words = text;
        if (!core::take_until(words, '\0').ends_with("hydra_pmi_proxy")) continue;
        while (!words.empty() && core::take_until(words, '\0') != "--control-port") {
        }
        return std::string{core::take_until(words, '\0')};
    }
    return "";
}

// Under another launcher, a step of Slurm's may hold only that launcher's daemons.
std::string slurm_job(int size) {
    const std::string job = launcher_text("SLURM_JOB_ID");
    const bool is_ours = !job.empty() && launcher_number("SLURM_STEP_NUM_TASKS") == size;
    return is_ours ? job + '.' + launcher_text("SLURM_STEP_ID") : "";
}

std::string pmi_job(int size) {
    std::string job = hydra_job();
    for (const char* variable : {"PALS_APID", "FLUX_JOB_ID"})
        if (job.empty()) job = launcher_text(variable);
    return job.empty() ? slurm_job(size) : job;
}

std::string pmix_job(int /*size*/) {
    return launcher_text("PMIX_NAMESPACE");
}

struct LauncherVariables {
    const char* rank;
    const char* size;
    std::string (*job)(int size);
};

// A launcher comes before those that it may run under, whose variables it inherits.
constexpr auto launchers = std::to_array<LauncherVariables>({
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", pmix_job},
    {"ALPS_APP_PE", "PMI_SIZE", pmi_job},
    {"PMI_RANK", "PMI_SIZE", pmi_job},
    {"PMI_ID", "", pmi_job},
    {"PALS_RANKID", "", pmi_job},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", pmi_job},
    {"PMIX_RANK", "", pmix_job},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", slurm_job},
});

}  // namespace

std::optional<Rank> launcher_rank() {
    for (const LauncherVariables& launcher : launchers) {
        const std::optional<int> number = launcher_number(launcher.rank);
        // Slurm's own variables say more than those of its PMIx.
        if (!number || (launcher.job == pmix_job && *launcher.size == '\0' &&
                        pmix_job(0).starts_with("slurm.")))
            continue;
        int size = launcher_number(launcher.size).value_or(0);
        // A batch script is task 0 of no step.
        if (size <= *number) size = launcher.job == slurm_job && *number == 0 ? 1 : 0;
        return Rank{*number, size, launcher.job(size)};
    }
    return std::nullopt;
}

std::optional<Rank> rank_among_others() {
    const std::optional<Rank> rank = launcher_rank();
    return rank && rank->size != 1 ? rank : std::nullopt;
}

bool may_run_again() {
    // Slurm's single task may be no MPI program, but an interactive shell.
    return !rank_among_others() && !launcher_number("OMPI_COMM_WORLD_RANK") &&
           !launcher_number("MPI_LOCALRANKID");
}

}  // namespace tallis::report
