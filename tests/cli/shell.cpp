#include "shell.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace tallis::test {
namespace {

std::string contents(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream{path}.rdbuf();
    return text.str();
}

}  // namespace

Finished shell(const std::string& script, const std::function<void()>& prepare) {
    std::string folder = std::filesystem::temp_directory_path() / "tallis-test-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error{"cannot make " + folder};
    const pid_t child = fork();
    if (child == 0) {
        setsid();
        std::filesystem::current_path(folder);
        dup2(creat(".out", 0600), STDOUT_FILENO);
        dup2(creat(".err", 0600), STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        std::signal(SIGINT, SIG_DFL);
        setenv("PATH", TALLIS_BUILD_DIR "/bin:/usr/bin:/bin", 1);
        setenv("LC_ALL", "C", 1);
        unsetenv("TALLIS_METHOD");
        prepare();
        execl("/bin/bash", "bash", "-c", script.c_str(), nullptr);
        _exit(127);
    }
    Finished finished;
    waitpid(child, &finished.wait_status, 0);
    finished.out = contents(folder + "/.out");
    finished.err = contents(folder + "/.err");
    std::filesystem::remove_all(folder);
    return finished;
}

std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream{text};
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
}

}  // namespace tallis::test
