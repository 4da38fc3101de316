// This process's place in a parallel job, as its launcher tells it. No MPI is involved.
#pragma once

#include <optional>

#include "report/file/recording.hpp"

namespace tallis::report {

std::optional<Rank> launcher_rank();
// The same, unless the job has only this rank.
std::optional<Rank> rank_among_others();
// An MPI launcher lets each rank join its job only once.
bool may_run_again();

}  // namespace tallis::report
