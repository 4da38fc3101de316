// It makes its own system calls, so that a program's I/O hooks do not see them.
#include "report/file/storage.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <system_error>

#include "core/descriptor.hpp"
#include "core/event_name.hpp"
#include "core/own_io.hpp"
#include "core/refusal.hpp"
#include "report/file/context.hpp"
#include "report/file/journal.hpp"
#include "report/file/json.hpp"
#include "report/file/launcher.hpp"

namespace tallis::report {
namespace {

constexpr std::size_t largest_file = std::size_t{1} << 30U;

[[noreturn]] void raise_failure(const char* action, const std::string& path, const char* fix) {
    const std::string cause = std::generic_category().message(errno);
    core::Refusal{Status::system, action + core::quote(path) + ": " + cause, fix}.raise();
}

[[noreturn]] void raise_unwritable(const std::string& path) {
    raise_failure("cannot write ", path, "name a file in a folder that has room and is writable");
}

core::Descriptor open_file(const std::string& path, int flags) {
    return core::Descriptor{
        static_cast<int>(syscall(SYS_openat, AT_FDCWD, path.c_str(), flags | O_CLOEXEC, 0666))};
}

bool write_all(const core::Descriptor& file, std::string_view text) {
    const core::OwnIo own;
    while (!text.empty()) {
        const long written = syscall(SYS_write, file.number(), text.data(), text.size());
        if (written < 0 && errno != EINTR) return false;
        text.remove_prefix(static_cast<std::size_t>(std::max(written, 0L)));
    }
    return true;
}

// A new file beside the one that it is to replace, removed unless it does.
class Draft {
public:
    explicit Draft(const std::string& path) {
        std::error_code error;
        target_ = std::filesystem::canonical(path, error);
        if (error) target_ = path;
        const auto now = std::chrono::system_clock::now().time_since_epoch().count();
        own_ = target_.parent_path() /
               (".tallis-" + std::to_string(getpid()) + '-' + std::to_string(now));
        struct stat old {};
        const bool exists = stat(target_.c_str(), &old) == 0;
        errno = ENOENT;
        if (!target_.has_filename() || (exists && access(target_.c_str(), W_OK) != 0) ||
            !(file_ = open_file(own_, O_WRONLY | O_CREAT | O_EXCL)))
            raise_unwritable(path);
        if (exists) fchmod(file_.number(), old.st_mode & 0777U);
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() { unlink(own_.c_str()); }

    [[nodiscard]] bool publish(std::string_view contents) const {
        return write_all(file_, contents) && syscall(SYS_fsync, file_.number()) == 0 &&
               std::rename(own_.c_str(), target_.c_str()) == 0;
    }

private:
    std::filesystem::path target_;
    std::filesystem::path own_;
    core::Descriptor file_;
};

const std::string& blank() {
    static const std::string& text = *new std::string{to_json({})};
    return text;
}

bool may_be_ours(std::string_view head) {
    if (head.starts_with(core::byte_order_mark)) head.remove_prefix(core::byte_order_mark.size());
    return core::trimmed(head).starts_with('{') || is_journal(head);
}

}  // namespace

std::string with_tag(const std::string& path, const std::string& tag) {
    std::filesystem::path tagged = path;
    return tagged.replace_extension('.' + tag + tagged.extension().string());
}

std::string fill_name(std::string_view pattern, const NameFields& fields, bool among_others) {
    std::string path;
    bool is_own = false;
    for (std::size_t next = 0; next < pattern.size(); ++next) {
        const std::string_view pair = pattern.substr(next, 2);
        // Two hosts may use one process id.
        is_own = is_own || pair == "%r";
        if (pair == "%p")
            path += fields.process;
        else if (pair == "%r")
            path += fields.rank;
        else if (pair == "%h")
            path += fields.host;
        else
            path += pair.front();
        if (pair == "%p" || pair == "%r" || pair == "%h" || pair == "%%") ++next;
    }
    return among_others && !is_own ? with_tag(path, fields.rank) : path;
}

std::string expand_path(std::string_view pattern) {
    const std::optional<Rank> rank = rank_among_others();
    const NameFields fields{
        std::to_string(getpid()), std::to_string(rank ? rank->number : 0),
        pattern.find("%h") != std::string_view::npos ? this_machine().host : ""};
    return fill_name(pattern, fields, rank && !is_stream(fill_name(pattern, fields, false)));
}

bool is_stream(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 &&
           (!S_ISREG(status.st_mode) || path.starts_with("/dev/std") ||
            path.starts_with("/dev/fd/") || path.starts_with("/proc/"));
}

void require_writable(const std::string& path) {
    if (!is_stream(path)) return void(Draft{path});
    std::error_code error;
    const bool is_folder = std::filesystem::is_directory(path, error);
    errno = EISDIR;
    if (is_folder || access(path.c_str(), W_OK) != 0) raise_unwritable(path);
}

void replace_file(const std::string& path, std::string_view contents) {
    if (is_stream(path)) {
        const core::Descriptor stream = open_file(path, O_WRONLY | O_APPEND);
        if (!stream || !write_all(stream, contents)) raise_unwritable(path);
        return;
    }
    const Draft draft{path};
    if (!draft.publish(contents)) raise_unwritable(path);
}

Recording load(const std::string& path, std::string_view first_unwanted) {
    constexpr std::size_t piece = 65536;
    const char* fix = "name a result file; `tallis record -- COMMAND` makes one";
    const core::Descriptor file = open_file(path, O_RDONLY);
    if (!file) raise_failure("cannot read ", path, fix);
    // As the writer lays a file out. One that another program has saved is read in full.
    const std::string mark = ",\n\"" + std::string{first_unwanted} + "\":";
    std::string text;
    for (long got = -1; got != 0;) {
        const std::size_t used = text.size();
        text.resize(used + piece);
        got = syscall(SYS_read, file.number(), &text[used], piece);
        if (got < 0 && errno != EINTR) raise_failure("cannot read ", path, fix);
        text.resize(used + static_cast<std::size_t>(std::max(got, 0L)));
        if (used < piece && text.size() >= piece && !may_be_ours(text)) raise_foreign(path, text);
        const std::size_t end = first_unwanted.empty()
                                    ? std::string::npos
                                    : text.find(mark, used - std::min(used, mark.size()));
        if (end != std::string::npos && text.starts_with(blank().substr(0, blank().find('\n') + 1)))
            return from_json(text.erase(end) + blank().substr(blank().find(mark)), path);
        if (text.size() <= largest_file) continue;
        core::Refusal{Status::invalid, core::quote(path) + " is larger than 1 GiB",
                      "record with --flat, fewer events or a longer interval"}
            .raise();
    }
    return is_journal(text) ? read_journal(text, path) : from_json(text, path);
}

}  // namespace tallis::report
