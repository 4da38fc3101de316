#include "io_hooks/prospect.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <cerrno>

#include "io_hooks/module.hpp"

namespace tallis::io_hooks {
namespace {

using Header = std::array<char, 256>;  // as much as the kernel reads of a script

class ProgramFile {
public:
    ProgramFile(Program program, const Memberships& boards) : boards_{boards} {
        // Opening a device or a pipe could block, or do worse.
        const long found =
            system_call(SYS_newfstatat, program.folder, program.path, &status_, AT_EMPTY_PATH);
        is_program_ = found == 0 && S_ISREG(status_.st_mode) && (status_.st_mode & 0111) != 0;
        if (!is_program_) return;
        descriptor_ = *program.path == '\0'
                          ? system_call(SYS_fcntl, program.folder, F_DUPFD_CLOEXEC, 0)
                          : system_call(SYS_openat, program.folder, program.path, O_CLOEXEC);
    }
    ProgramFile(const ProgramFile&) = delete;
    ProgramFile& operator=(const ProgramFile&) = delete;
    ~ProgramFile() {
        if (descriptor_ >= 0) system_call(SYS_close, descriptor_);
    }

    [[nodiscard]] bool is_program() const { return is_program_; }

    template <typename Type>
    std::size_t read(Word offset, Type& place) const {
        const long got = system_call(SYS_pread64, descriptor_, &place, sizeof place, offset);
        if (got < 0) return 0;
        boards_.add(quantity::own_reads, 1);
        boards_.add(quantity::own_bytes, word_of(got));
        return word_of(got);
    }
    bool read_text(Word offset, Header& text) const {
        const std::size_t size = read(offset, text);
        text[size < text.size() ? size : text.size() - 1] = '\0';
        return size != 0;
    }

    // The dynamic linker of such a program ignores LD_AUDIT.
    [[nodiscard]] bool gains_privilege() const {
        const long user = system_call(SYS_getuid);
        const long group = system_call(SYS_getgid);
        if (user != system_call(SYS_geteuid) || group != system_call(SYS_getegid)) return true;
        if (system_call(SYS_prctl, PR_GET_NO_NEW_PRIVS) == 1) return false;
        return ((status_.st_mode & S_ISUID) != 0 && status_.st_uid != user) ||
               ((status_.st_mode & S_ISGID) != 0 && status_.st_gid != group) ||
               (user != 0 && system_call(SYS_fgetxattr, descriptor_, "security.capability") > 0);
    }

private:
    const Memberships& boards_;
    struct stat status_;
    long descriptor_ = -1;
    bool is_program_;
};

bool uses_glibc(const ProgramFile& file) {
    Elf64_Ehdr header;
    if (file.read(0, header) != sizeof header || !is_own_kind(header)) return false;
    for (Word index = 0; index < header.e_phnum; ++index) {
        Elf64_Phdr segment;
        if (file.read(header.e_phoff + index * sizeof segment, segment) != sizeof segment) break;
        Header linker;
        if (segment.p_type != PT_INTERP || !file.read_text(segment.p_offset, linker)) continue;
        for (const char* rest = linker.data(); *rest != '\0'; ++rest)
            if (after_prefix(rest, "/ld-linux") != nullptr) return true;
    }
    return false;
}

const char* interpreter_in(Header& line) {
    char* begin = &line[2];
    while (*begin == ' ' || *begin == '\t') ++begin;
    char* end = begin;
    while (*end != '\0' && *end != ' ' && *end != '\t' && *end != '\n') ++end;
    *end = '\0';
    return begin;
}

}  // namespace

TALLIS_UNCOUNTED Prospect examine(Program program, const Memberships& boards) {
    constexpr int deepest_script = 5;
    Header line;
    for (int depth = 0; depth <= deepest_script; ++depth) {
        const ProgramFile file{program, boards};
        if (!file.is_program()) return Prospect::absent;
        if (!file.read_text(0, line)) break;
        if (after_prefix(line.data(), "#!") == nullptr)
            return uses_glibc(file) && !file.gains_privilege() ? Prospect::hookable
                                                               : Prospect::unhookable;
        program = {interpreter_in(line)};
    }
    return Prospect::unhookable;
}

}  // namespace tallis::io_hooks
