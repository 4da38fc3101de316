// The man pages, written from the options' own definitions.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "cli/output.hpp"
#include "cli/subcommands.hpp"
#include "cli/usage.hpp"

namespace tallis::cli {
namespace {

constexpr std::string_view environment_section = R"(.SH ENVIRONMENT
.TP
.B TALLIS_METHOD
How CPU events are counted: auto, hardware or exact.
.TP
.B TALLIS_MODEL
With 1, simulated caches, branch prediction and cycles may serve events.
.TP
.B TALLIS_CACHES
The sizes of those models.
.TP
.B TALLIS_GROUPS
Folders of further metric groups.
.TP
.BR TALLIS_EVENTS ", " TALLIS_OUTPUT
The events of a program's marked regions, and the result file that it writes.
)";

std::string roff(std::string_view text) {
    std::string escaped = "\\&";  // so that a leading dot is no request
    bool is_code = false;
    for (const char letter : text) {
        if (letter == '`') {
            is_code = !is_code;
            escaped += is_code ? "\\fB" : "\\fR";
        } else if (letter == '\\') {
            escaped += "\\e";
        } else {
            if (letter == '-') escaped += '\\';
            escaped += letter;
        }
    }
    return escaped;
}

std::string in_capitals(std::string text) {
    for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
    return text;
}

std::string synopsis(const Usage& usage, const std::string& call) {
    std::string line = fmt::format(".B {}\n", call);
    if (!usage.subcommands.empty()) line += "\\fISUBCOMMAND\\fR\n";
    line += "[\\fIOPTION\\fR]...\n";
    for (const Parameter& operand : usage.operands) {
        const std::string word = "\\fI" + in_capitals(operand.names.back()) + "\\fR";
        line += operand.is_required ? word : '[' + word + ']';
        line += operand.takes_many ? "...\n" : "\n";
    }
    if (usage.runs_command) line += "[\\-\\-] \\fICOMMAND\\fR [\\fIARGUMENT\\fR]...\n";
    return line;
}

std::string parameter_entries(const Usage& usage) {
    std::string text;
    for (const Parameter& operand : usage.operands)
        text += fmt::format(".TP\n.I {}\n{}.\n", in_capitals(operand.names.back()),
                            roff(operand.about));
    for (const Parameter& option : usage.options) {
        text += ".TP\n" + roff(fmt::format("`{}`", fmt::join(option.names, "`, `")));
        if (!option.value.empty()) text += " \\fI" + roff(option.value) + "\\fR";
        text += '\n' + roff(option.about) + ".\n";
        if (!option.needs.empty())
            text += roff(fmt::format("Needs `{}`.", fmt::join(option.needs, "`, `"))) + '\n';
        if (!option.excludes.empty())
            text += roff(fmt::format("Not with `{}`.", fmt::join(option.excludes, "`, `"))) + '\n';
    }
    return text;
}

// With no hyphenation, an option's name can be searched for and copied.
std::string page_heading(const Usage& usage, const std::string& title, const std::string& call) {
    return fmt::format(
        ".TH {} 1 \"\" \"Tallis {}\" \"Tallis Manual\"\n.nh\n.ad l\n"
        ".SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}.SH OPTIONS\n{}",
        in_capitals(title), TALLIS_VERSION, title, roff(usage.about), synopsis(usage, call),
        parameter_entries(usage));
}

std::string subcommand_page(const Usage& usage) {
    const std::string call = "tallis " + usage.name;
    std::string page = page_heading(usage, "tallis-" + usage.name, call);
    if (!usage.subcommands.empty()) page += ".SH SUBCOMMANDS\n";
    for (const Usage& action : usage.subcommands) {
        page += fmt::format(".SS {}\n{}.PP\n{}.\n{}", action.name,
                            synopsis(action, call + ' ' + action.name), roff(action.about),
                            parameter_entries(action));
    }
    return page + ".SH SEE ALSO\n.BR tallis (1)\n";
}

std::string main_page(const Usage& tallis) {
    std::string page = page_heading(tallis, tallis.name, tallis.name) + ".SH SUBCOMMANDS\n";
    for (const Usage& usage : tallis.subcommands)
        page += fmt::format(".TP\n.BR tallis\\-{} (1)\n{}.\n", usage.name, roff(usage.about));
    return page + fmt::format(
                      "{}.SH EXIT STATUS\n"
                      "That of the counted command, if there is one. Otherwise:\n"
                      ".TP\n1\nA gate or a check failed.\n"
                      ".TP\n{}\nTallis itself failed, and has named the cause and the fix.\n"
                      ".TP\n{}\nThe command cannot be executed.\n"
                      ".TP\n{}\nThe command was not found.\n"
                      ".SH SEE ALSO\nThe full manual is in\n.I share/doc/tallis\n"
                      "of the installation.\n",
                      environment_section, own_failure, cannot_execute, command_not_found);
}

}  // namespace

void write_manual(const Usage& tallis, const std::string& folder) {
    const auto write = [&](const std::string& title, const std::string& page) {
        write_text(open_output(fmt::format("{}/{}.1", folder, title), false).number(), page);
    };
    write(tallis.name, main_page(tallis));
    for (const Usage& usage : tallis.subcommands)
        write(tallis.name + '-' + usage.name, subcommand_page(usage));
}

}  // namespace tallis::cli
