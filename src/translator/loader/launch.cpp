#include "translator/loader/launch.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <span>

#include "translator/loader/elf_file.hpp"
#include "translator/loader/handover.hpp"
#include "translator/platform/memory_map.hpp"
#include "translator/platform/program_memory.hpp"

namespace tallis::translator {
namespace {

constexpr std::size_t longest_string = 32 * page_size;
constexpr std::size_t most_strings = std::size_t{1} << 20U;

// Opening a device or a pipe could block, or do worse.
constexpr int open_flags = O_RDONLY | O_NONBLOCK | O_NOCTTY;

bool may_execute(int folder, const char* path, int flags) {
    struct stat status {};
    if (kernel(SYS_newfstatat, folder, path, &status, flags) != 0 || !S_ISREG(status.st_mode))
        return false;
    const long result = kernel(SYS_faccessat2, folder, path, X_OK, flags | AT_EACCESS);
    // Older container runtimes refuse the newer call.
    return (result == -ENOSYS || result == -EPERM ? kernel(SYS_faccessat, folder, path, X_OK)
                                                  : result) == 0;
}

bool gains_privilege(const File& file) {
    struct stat status {};
    struct statfs mount {};
    kernel(SYS_fstat, file.descriptor(), &status);
    const bool sets_user = (status.st_mode & S_ISUID) != 0 && status.st_uid != kernel(SYS_geteuid);
    const bool sets_group = (status.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) &&
                            status.st_gid != kernel(SYS_getegid);
    const bool has_capabilities =
        kernel(SYS_fgetxattr, file.descriptor(), "security.capability", nullptr, 0) > 0 &&
        kernel(SYS_geteuid) != 0;
    if (!sets_user && !sets_group && !has_capabilities) return false;
    kernel(SYS_fstatfs, file.descriptor(), &mount);
    return (mount.f_flags & ST_NOSUID) == 0 &&
           kernel(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

Problem check_elf(const File& file) {
    const ElfFile program{file.descriptor()};
    if (program.problem() != Problem::none) return program.problem();
    if (gains_privilege(file)) return Problem::privileged_program;
    if (program.interpreter().view().empty()) return Problem::none;
    if (!can_execute(program.interpreter().c_str())) return Problem::foreign_format;
    const File interpreter{program.interpreter().c_str()};
    return interpreter.is_open() ? ElfFile{interpreter.descriptor()}.problem()
                                 : Problem::unreadable_program;
}

std::optional<std::span<const char* const>> vector_in_program(Address address) {
    const auto* const first = pointer_to<const char* const>(address);
    if (first == nullptr) return std::span<const char* const>{};
    for (std::size_t count = 0; count < most_strings; ++count) {
        const Address entry = address_of(first + count);
        const bool is_new_page = count == 0 || value_of(entry + 7) % page_size < 8;
        if (is_new_page && !is_readable(entry, sizeof *first)) break;
        if (first[count] == nullptr) return std::span{first, count};
    }
    return std::nullopt;
}

// One width, so that the number does not move the program's stack from run to run.
Text<16> padded(long number) {
    constexpr std::string_view zeros{"0000000000"};
    const Text<16> digits{number};
    return Text<16>{zeros.substr(digits.view().size()), digits.view()};
}

bool needs_disguise(std::string_view entry) {
    return !entry.empty() && steers_libc(entry.front(), entry.substr(1));
}

}  // namespace

bool can_execute(const char* path) {
    return may_execute(AT_FDCWD, path, 0);
}

Path find_launcher() {
    MemoryMap map;
    while (const std::optional<MappedArea> area = map.next()) {
        if (area->range.contains(address_of(&find_launcher))) {
            return Path{area->name.substr(0, area->name.rfind('/')),
                        "/" TALLIS_LAUNCHER_FROM_MODULE};
        }
    }
    return {};
}

void Launch::open_program(std::string_view path) {
    const int folder = request_.folder;
    if (folder == AT_FDCWD || path.starts_with('/')) {
        name_ = Path{path};
    } else {
        name_ = Path{"/dev/fd/", folder, path.empty() ? "" : "/", path};
    }
    if (!may_execute(folder, request_.path, request_.flags)) return;
    if (path.empty()) {
        program_.emplace(Text<48>{"/proc/thread-self/fd/", folder}.c_str(), open_flags);
    } else {
        program_.emplace(request_.path, open_flags, folder);
    }
}

Problem Launch::follow_scripts() {
    while (program_ && program_->is_open()) {
        std::array<char, script_header_size> header{};
        const long size = program_->read_at(0, header.data(), header.size());
        const std::optional<ScriptLine> line =
            parse_script_line({header.data(), to_word(std::max(size, 0L))});
        if (!line) return check_elf(*program_);
        // The interpreter could not open a script whose descriptor is about to be closed.
        const bool is_lost = name_.view().starts_with("/dev/fd/") && request_.folder != AT_FDCWD &&
                             kernel(SYS_fcntl, request_.folder, F_GETFD) == FD_CLOEXEC;
        if (script_count_ == scripts_.size() || is_lost) return Problem::foreign_format;
        Script& script = scripts_[script_count_++];
        script.interpreter = ScriptText{line->interpreter};
        if (line->argument) script.argument.emplace(*line->argument);
        program_.reset();
        if (can_execute(script.interpreter.c_str())) {
            program_.emplace(script.interpreter.c_str(), open_flags);
        }
    }
    return Problem::unreadable_program;
}

bool Launch::build_vectors() {
    const std::optional arguments = vector_in_program(request_.arguments);
    const std::optional environment = vector_in_program(request_.environment);
    if (!arguments || !environment) return false;
    std::size_t disguised_size = 0;
    for (const char* entry : *environment) {
        const std::optional<std::string_view> text =
            string_in_program(address_of(entry), longest_string);
        if (!text) return false;
        if (needs_disguise(*text)) disguised_size += text->size() + 1;
    }
    const std::size_t entries =
        arguments->size() + 2 * scripts_.size() + environment->size() + handover_entries + 3;
    scratch_ = Mapping{entries * sizeof(char*) + disguised_size};
    if (!scratch_.is_mapped()) return false;

    const char** next = scratch_.data<const char*>();
    char* next_text = scratch_.data<char>() + entries * sizeof(char*);
    call_.arguments[1] = to_word(next);
    for (std::size_t depth = script_count_; depth-- > 0;) {
        *next++ = scripts_[depth].interpreter.c_str();
        if (const auto& argument = scripts_[depth].argument) *next++ = argument->c_str();
    }
    if (script_count_ != 0) *next++ = name_.c_str();
    const std::size_t dropped = script_count_ != 0 && !arguments->empty() ? 1 : 0;
    next = std::ranges::copy(arguments->subspan(dropped), next).out + 1;

    call_.arguments[2] = to_word(next);
    for (const std::string_view entry : *environment) {
        *next++ = needs_disguise(entry) ? next_text : entry.data();
        if (!needs_disguise(entry)) continue;
        entry.copy(next_text, entry.size());
        *next_text ^= disguise_bit;
        next_text += entry.size() + 1;
    }
    *next++ = launcher_tunables;
    *next = handover_.c_str();
    return true;
}

long Launch::prepare(Ledger& ledger, const Record& record, const Path& launcher) {
    const std::optional<std::string_view> path =
        string_in_program(address_of(request_.path), page_size);
    // A search along PATH fails this way many times over.
    if (path && !path->empty() &&
        kernel(SYS_faccessat, request_.folder, request_.path, F_OK) == -ENOENT) {
        return -ENOENT;
    }
    if (path) open_program(*path);
    if (is_followed()) problem_ = follow_scripts();
    if (is_followed() && !can_execute(launcher.c_str())) problem_ = Problem::no_launcher;
    if (is_followed()) {
        handover_ = decltype(handover_){handover_variable,
                                        spell_terms(ledger.terms()).view(),
                                        ",",
                                        padded(&record - ledger.records().data()).view(),
                                        ",",
                                        program_->descriptor(),
                                        ",",
                                        name_.view()};
        call_ = {SYS_execve, {to_word(launcher.c_str())}};
        if (!build_vectors())
            problem_ = Problem::out_of_memory;  // or the kernel will refuse them too
        if (!ledger.is_reachable()) problem_ = Problem::exec_not_followed;
    }
    if (!is_followed()) {
        program_.reset();
        call_ = {SYS_execveat,
                 {to_word(request_.folder), to_word(request_.path), value_of(request_.arguments),
                  value_of(request_.environment), to_word(request_.flags)}};
    }
    return 0;
}

long Launch::execute(Record& record, long (*make)(const SystemCall&)) {
    const std::string_view name = name_.view().substr(name_.view().rfind('/') + 1);
    record.name = {};
    name.copy(record.name.data(), record.name.size() - 1);
    record.exec_problem = is_followed() ? Problem::exec_not_followed : problem_;
    record.state = Record::State::executing;
    if (program_) kernel(SYS_fcntl, program_->descriptor(), F_SETFD, 0);
    const long result = make(call_);
    record.state = Record::State::settled;
    return result;
}

}  // namespace tallis::translator
