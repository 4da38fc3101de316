// Runs shell scripts in a scratch folder, with the built `tallis` on the PATH.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tallis::test {

struct Finished {
    int wait_status = 0;
    std::string out;
    std::string err;
};

// The script leads a process group of its own. `prepare` runs in its process first.
Finished shell(
    const std::string& script, const std::function<void()>& prepare = [] {});

std::vector<std::string> split(const std::string& text, char separator);

}  // namespace tallis::test
