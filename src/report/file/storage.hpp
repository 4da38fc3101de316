// Result files on disk. All of these throw Error.
#pragma once

#include <string>
#include <string_view>

#include "report/file/recording.hpp"

namespace tallis::report {

// After the name of a result that has yet to be written.
inline constexpr const char* begun_extension = ".begun";
inline constexpr const char* journal_extension = ".journal";

struct NameFields {
    std::string process;
    std::string rank;
    std::string host;
};

// Fills in %p, %r and %h. In a job of several ranks, a name without %r gets the rank
// before its extension.
std::string fill_name(std::string_view pattern, const NameFields& fields, bool among_others);
// The same, for this process.
std::string expand_path(std::string_view pattern);
// `tallis.json` and `7` give `tallis.7.json`.
std::string with_tag(const std::string& path, const std::string& tag);

// A device, a pipe or a descriptor's name: renaming onto it would destroy it.
bool is_stream(const std::string& path);
// So that a long run is not made in vain.
void require_writable(const std::string& path);
// The file has either its old contents or all of the new ones, whatever happens.
void replace_file(const std::string& path, std::string_view contents);

// Also takes a journal that a program left behind. To save time, it may leave the member
// `first_unwanted` and all that follow it empty.
Recording load(const std::string& path, std::string_view first_unwanted = {});

}  // namespace tallis::report
