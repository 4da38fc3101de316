// Turns an exec into an exec of the launcher, which loads the program and translates it.
#pragma once

#include <array>
#include <optional>

#include "translator/ledger/ledger.hpp"
#include "translator/loader/handover.hpp"
#include "translator/loader/script_line.hpp"
#include "translator/platform/mapping.hpp"
#include "translator/platform/text.hpp"

namespace tallis::translator {

// execveat's arguments. Any pointer in them may be bad.
struct ExecRequest {
    int folder = AT_FDCWD;
    const char* path = nullptr;
    Address arguments{};
    Address environment{};
    int flags = 0;
};

// Beside the module that this code is in.
Path find_launcher();

bool can_execute(const char* path);

// Whatever we cannot load, or would refuse, goes to the kernel as it came. So the errors are the
// kernel's own, and a program that we cannot follow still runs. Needs no heap.
class Launch {
public:
    Launch(const ExecRequest& request, Mapping& scratch) : request_{request}, scratch_{scratch} {}

    void decline(Problem reason) { problem_ = reason; }

    // Returns 0, or the negated error number if there is plainly no such file.
    long prepare(Ledger& ledger, const Record& record, const Path& launcher);
    [[nodiscard]] bool is_followed() const { return problem_ == Problem::none; }

    // Returns only on failure.
    long execute(Record& record, long (*make)(const SystemCall&));

private:
    using ScriptText = Text<script_header_size>;
    struct Script {
        ScriptText interpreter;
        std::optional<ScriptText> argument;
    };

    void open_program(std::string_view path);
    Problem follow_scripts();
    bool build_vectors();

    ExecRequest request_;
    Mapping& scratch_;
    Problem problem_ = Problem::none;
    Path name_;
    std::optional<File> program_;
    std::array<Script, 4> scripts_;
    std::size_t script_count_ = 0;
    Text<4200 + sizeof(TermsText)> handover_;
    SystemCall call_;
};

}  // namespace tallis::translator
