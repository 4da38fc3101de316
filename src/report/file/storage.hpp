// Result files on disk. All of these throw Error.
#pragma once

#include <string>
#include <string_view>

#include "report/file/recording.hpp"

namespace tallis::report {

// Fills in %p, %h and %r. In a job of several ranks, a name without %r gets the rank
// before its extension.
std::string expand_path(std::string_view pattern);
// `tallis.json` and `7` give `tallis.7.json`.
std::string with_tag(const std::string& path, const std::string& tag);

// So that a long run is not made in vain.
void require_writable(const std::string& path);
// The file has either its old contents or all of the new ones, whatever happens.
void replace_file(const std::string& path, std::string_view contents);

// Also takes a journal that a program left behind. To save time, it may leave the member
// `first_unwanted` and all that follow it empty.
Recording load(const std::string& path, std::string_view first_unwanted = {});

}  // namespace tallis::report
