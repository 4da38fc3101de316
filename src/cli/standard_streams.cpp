#include "cli/standard_streams.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace tallis::cli {
namespace {

bool is_input_drained() {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    return poll(&input, 1, 0) == 1 && input.revents == POLLHUP;
}

}  // namespace

StandardStreams::StandardStreams()
    : input_offset_{lseek(STDIN_FILENO, 0, SEEK_CUR)}, was_drained_{is_input_drained()} {}

bool StandardStreams::prepare_repeat() {
    if (is_input_drained() && !was_drained_) return false;
    if (input_offset_ >= 0) lseek(STDIN_FILENO, input_offset_, SEEK_SET);
    if (!output_) output_ = core::Descriptor{fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)};
    const core::Descriptor nowhere{open("/dev/null", O_WRONLY | O_CLOEXEC)};
    if (output_ && nowhere) dup2(nowhere.number(), STDOUT_FILENO);
    return true;
}

void StandardStreams::restore_output() {
    if (output_) dup2(output_.number(), STDOUT_FILENO);
}

}  // namespace tallis::cli
