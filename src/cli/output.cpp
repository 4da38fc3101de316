#include "cli/output.hpp"

#include <fcntl.h>
#include <poll.h>

#include <cerrno>
#include <cstring>

#include "core/event_name.hpp"
#include "core/refusal.hpp"
#include "report/formats.hpp"

namespace tallis::cli {

std::string render(const report::Summary& summary, bool json,
                   const std::optional<std::string>& separator) {
    if (json) return report::json_lines(summary);
    if (!separator) return report::table(summary);
    return report::separated_values(summary, *separator == "\\t" ? "\t" : *separator);
}

core::Descriptor open_output(const std::string& path, bool append) {
    // Always O_APPEND, so that /dev/stdout does not overwrite what the command printed.
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (append ? 0 : O_TRUNC);
    core::Descriptor file{open(path.c_str(), flags, 0666)};
    if (!file) {
        const std::string cause = std::strerror(errno);
        core::Refusal{Status::system, "cannot open " + core::quote(path) + ": " + cause,
                      "give -o a file in a folder that you may write to"}
            .raise();
    }
    return file;
}

void write_text(int descriptor, std::string_view text) {
    while (!text.empty()) {
        const ssize_t written = write(descriptor, text.data(), text.size());
        if (written >= 0) {
            text.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {
            // The command may have left a terminal or a pipe that it shares with us non-blocking.
            pollfd ready{descriptor, POLLOUT, 0};
            poll(&ready, 1, -1);
        } else if (errno != EINTR) {
            throw Error{Status::system, std::string{"cannot write: "} + std::strerror(errno)};
        }
    }
}

}  // namespace tallis::cli
