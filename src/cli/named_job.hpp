// The part of `tallis stat --name` that lets controllers at its counters.
#pragma once

#include <optional>

#include "cli/command.hpp"
#include "cli/counting.hpp"
#include "control/job_counters.hpp"
#include "control/server.hpp"

namespace tallis::cli {

class NamedJob {
public:
    // Takes the name. Throws Error.
    explicit NamedJob(const StatOptions& options);

    // In place of Command::launch, once the counting has started.
    void launch(Command& command, Counting& counting);

    // Readable while `serve` has something to do.
    [[nodiscard]] int descriptor() const { return server_->descriptor(); }
    void serve();
    [[nodiscard]] bool is_destroyed() const { return counters_->is_destroyed(); }
    [[nodiscard]] bool has_first_events() const { return counters_->has_first_events(); }

    // Gives up the name, and adds what the counters hold to the summary.
    void finish(report::Summary& summary);

private:
    const StatOptions& options_;
    std::optional<control::Server> server_;
    std::optional<control::JobCounters> counters_;
};

}  // namespace tallis::cli
