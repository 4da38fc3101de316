// The text of source files, shown only while it is what was recorded.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "report/file/recording.hpp"

namespace tallis::report {

SourceFile describe_source(const std::string& path);

// A file is taken only with its fingerprint: at its path, or at any ending of that under the
// current folder.
class SourceTexts {
public:
    explicit SourceTexts(const std::vector<SourceFile>& sources) : sources_{sources} {}

    // 0 if there is no such file.
    int size(Index source) { return next_index(lines_of(source)); }
    // From 1. Empty if it is not there.
    std::string_view line(Index source, int number);

private:
    const std::vector<std::string>& lines_of(Index source);

    const std::vector<SourceFile>& sources_;
    std::map<Index, std::vector<std::string>> lines_;
};

}  // namespace tallis::report
