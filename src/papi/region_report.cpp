#include "papi/region_report.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <optional>
#include <sstream>

#include "core/event_name.hpp"
#include "core/own_io.hpp"
#include "core/text.hpp"
#include "papi/library.hpp"
#include "papi/machine.hpp"
#include "report/file/launcher.hpp"
#include "report/json_string.hpp"

namespace tallis::papi {
namespace {

std::optional<int> launcher_rank() {
    const std::optional<report::Rank> rank = report::launcher_rank();
    return rank ? std::optional{rank->number} : std::nullopt;
}

std::string file_of(const std::string& folder, int rank) {
    std::array<char, 32> name{};
    std::snprintf(name.data(), name.size(), "/rank_%06d.json", rank);
    return folder + name.data();
}

void set_aside(const std::string& folder) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 32> stamp{};
    std::strftime(stamp.data(), stamp.size(), "-%Y%m%d-%H%M%S", localtime_r(&now, &local));
    const std::string stem = folder + stamp.data();
    std::string target = stem;
    // A folder is never renamed onto one that holds files.
    for (int copy = 2; std::rename(folder.c_str(), target.c_str()) != 0; ++copy) {
        if (errno == ENOENT) return;
        if (errno != ENOTEMPTY && errno != EEXIST) {
            return warn("cannot rename " + core::quote(folder) + ": " + std::strerror(errno) +
                        ". It will also hold this run. Fix: set PAPI_OUTPUT_DIRECTORY.");
        }
        target = stem + '-' + std::to_string(copy);
    }
}

// Streams nested objects whose values are all strings, which is what PAPI's scripts read.
class JsonWriter {
public:
    explicit JsonWriter(std::FILE* file) : file_{file} { std::fputc('{', file_); }

    void field(std::string_view name, std::string_view text) {
        member(name, report::json_string(text));
    }
    void open(std::string_view name) {
        member(name, "{");
        ++depth_;
        empty_ = true;
    }
    void close() {
        --depth_;
        std::fprintf(file_, "\n%*s}%s", 2 * depth_, "", depth_ == 0 ? "\n" : "");
        empty_ = false;
    }

private:
    void member(std::string_view name, const std::string& value) {
        std::fprintf(file_, "%s\n%*s%s:%s", empty_ ? "" : ",", 2 * depth_, "",
                     report::json_string(name).c_str(), value.c_str());
        empty_ = false;
    }

    std::FILE* file_;
    int depth_ = 1;
    bool empty_ = true;
};

void write_visit(JsonWriter& json, const core::Visit& visit, std::span<const Column> columns) {
    json.open(std::to_string(visit.number));
    json.field("name", visit.name);
    json.field("parent_region_id", visit.parent ? std::to_string(*visit.parent) : "-1");
    for (std::size_t index = 0; index < visit.values.size(); ++index) {
        const bool is_clock = index < clock_values;
        const char* clock = index == 0 ? "cycles" : "real_time_nsec";
        const std::string name = is_clock ? clock : columns[index - clock_values].name;
        const auto text = [&](std::span<const std::int64_t> values) {
            return is_clock || visit.complete ? std::to_string(values[index]) : "<not counted>";
        };
        if (visit.interim.empty()) {
            json.field(name, text(visit.values));
            continue;
        }
        json.open(name);
        json.field("region_value", text(visit.values));
        for (std::size_t read = 0; read < visit.interim.size(); ++read)
            json.field("read_" + std::to_string(read + 1), text(visit.interim[read]));
        json.close();
    }
    json.close();
}

void write_json(std::FILE* file, const RegionReport& report) {
    const PAPI_hw_info_t& hardware = hardware_info();
    const auto truth = [](bool value) { return value ? "true" : "false"; };
    JsonWriter json{file};
    json.field("papi_version",
               "7." + std::to_string(PAPI_VERSION_MINOR(caller_version())) + ".0.0");
    json.field("cpu_info", hardware.model_string);
    json.field("max_cpu_rate_mhz", std::to_string(hardware.cpu_max_mhz));
    json.field("min_cpu_rate_mhz", std::to_string(hardware.cpu_min_mhz));
    json.field("times_perturbed", truth(report.times_perturbed));
    json.open("event_definitions");
    for (const Column& column : report.columns) {
        json.open(column.name);
        json.field("component", column.component);
        json.field("type", column.instant ? "instant" : "delta");
        json.field("origin", name_of(column.origin));
        json.field("perturbed", truth(column.perturbed));
        json.close();
    }
    json.close();
    json.open("threads");
    for (std::size_t thread = 0; thread < report.threads.size(); ++thread) {
        json.open(std::to_string(thread));
        json.open("regions");
        for (const core::Visit& visit : report.threads[thread])
            write_visit(json, visit, report.columns);
        json.close();
        json.close();
    }
    json.close();
    json.close();
}

// False, with errno set, if it fails.
bool save(const std::string& folder, const RegionReport& report) {
    for (std::size_t slash = 0; slash != std::string::npos;) {
        slash = folder.find('/', slash + 1);
        mkdir(folder.substr(0, slash).c_str(), 0777);
    }
    // Another process of the same rank, or of none, takes a number of its own.
    std::string path = file_of(folder, launcher_rank().value_or(getpid()));
    std::FILE* file = nullptr;
    for (int spare = getpid(); (file = std::fopen(path.c_str(), "wxe")) == nullptr; ++spare) {
        if (errno != EEXIST) return false;
        path = file_of(folder, spare);
    }
    write_json(file, report);
    const bool written = std::ferror(file) == 0;
    if (std::fclose(file) == 0 && written) return true;
    const int error = errno;
    std::remove(path.c_str());
    errno = error;
    return false;
}

// No rank of this run can have written to the folder before the launcher, our parent, started.
bool predates_launcher(const std::string& folder) {
    constexpr int fields_before_start = 19;
    constexpr std::time_t clock_skew = 5;  // between this machine and a file server
    const std::string status =
        core::read_file("/proc/" + std::to_string(getppid()) + "/stat").value_or("");
    std::istringstream fields{status.substr(status.rfind(')') + 1)};
    std::string skipped;
    for (int field = 0; field < fields_before_start; ++field) fields >> skipped;
    long start_ticks = 0;
    timespec uptime{};
    struct stat file {};
    if (!(fields >> start_ticks) || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0 ||
        stat(folder.c_str(), &file) != 0) {
        return false;
    }
    const std::time_t age = uptime.tv_sec - start_ticks / sysconf(_SC_CLK_TCK);
    return file.st_mtime < std::time(nullptr) - age - clock_skew;
}

}  // namespace

std::string prepare_report_folder() {
    // Absolute, since the program may change its directory before it ends.
    std::string folder{setting("PAPI_OUTPUT_DIRECTORY")};
    const std::unique_ptr<char, void (*)(void*)> here{getcwd(nullptr, 0), std::free};
    if (!folder.starts_with('/')) folder.insert(0, std::string{here ? here.get() : "."} + '/');
    folder += folder.ends_with('/') ? "papi_hl_output" : "/papi_hl_output";
    // A rank's folder may already hold the files of faster ranks of this run, but not its own.
    const std::optional<int> rank = launcher_rank();
    if (access((rank ? file_of(folder, *rank) : folder + '/').c_str(), F_OK) == 0 ||
        predates_launcher(folder)) {
        set_aside(folder);
    }
    return folder;
}

void write_report(const std::string& folder, const RegionReport& report) {
    const core::OwnIo own;
    if (!save(folder, report)) {
        warn("cannot write to " + core::quote(folder) + ": " + std::strerror(errno) +
             ". Fix: set PAPI_OUTPUT_DIRECTORY. The report follows.");
        write_json(stderr, report);
    }
    if (!setting("PAPI_REPORT").empty() && setting("PAPI_REPORT") != "0") {
        std::fputs("\n\nPAPI-HL Output:\n", stdout);
        write_json(stdout, report);
    }
}

}  // namespace tallis::papi
