// Lets a command that runs again read the same input, and keeps its output from appearing twice.
#pragma once

#include <sys/types.h>

#include "core/descriptor.hpp"

namespace tallis::cli {

class StandardStreams {
public:
    // Before the first run.
    StandardStreams();
    StandardStreams(const StandardStreams&) = delete;
    StandardStreams& operator=(const StandardStreams&) = delete;
    ~StandardStreams() { restore_output(); }

    // False if an earlier run has used up a pipe.
    [[nodiscard]] bool prepare_repeat();
    void restore_output();

private:
    off_t input_offset_;
    bool was_drained_;
    core::Descriptor output_;
};

}  // namespace tallis::cli
