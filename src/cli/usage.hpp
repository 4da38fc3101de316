// The command line's definition as plain data, and the manual and completion that follow from it.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tallis::cli {

struct Parameter {
    std::vector<std::string> names;         // the short one first
    std::string value;                      // such as FILE or a|b; empty for a flag
    std::vector<std::string_view> choices;  // of that value, if it is one of a few words
    std::string about;
    bool is_required = false;
    bool takes_many = false;
    std::set<std::string> needs;  // by their last names
    std::set<std::string> excludes;
};

struct Usage {
    std::string name;
    std::string about;
    bool runs_command = false;
    std::vector<Parameter> options;
    std::vector<Parameter> operands;
    std::vector<Usage> subcommands;
};

// Writes tallis.1, and a page for each subcommand. Throws Error.
void write_manual(const Usage& tallis, const std::string& folder);

// What the last of `words`, which follow `tallis`, may become. The first line of the answer is
//     files        a file's name
//     command N    part of another command, which begins at words[N - 1]
//     words        one of the lines below: the whole word, a tab, and what it means
std::string complete(const Usage& tallis, const std::vector<std::string_view>& words);

}  // namespace tallis::cli
