// What appio adds to a call, and what its events cost to read. Each figure is the best of many
// batches, taken in turns with the same batch on libc's own function.
#include <dlfcn.h>
#include <fcntl.h>
#include <papi.h>
#include <sde_lib.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace {

constexpr int batch = 1000;
constexpr int rounds = 1000;

template <typename Work>
double nanoseconds_each(Work work) {
    const auto began = std::chrono::steady_clock::now();
    for (int call = 0; call < batch; ++call) work();
    return std::chrono::duration<double, std::nano>{std::chrono::steady_clock::now() - began}
               .count() /
           batch;
}

template <typename Function, typename... Arguments>
void compare(const char* label, Function* plain, const char* name, Arguments... arguments) {
    auto* hooked = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
    std::array best{1e9, 1e9};
    for (int round = 0; round < rounds; ++round) {
        best[0] = std::min(best[0], nanoseconds_each([=] { plain(arguments...); }));
        best[1] = std::min(best[1], nanoseconds_each([=] { hooked(arguments...); }));
    }
    std::printf("%-24s%-9s%8.1f%8.1f\n", label, name, best[0], best[1] - best[0]);
}

template <typename Work>
void time_alone(const char* label, Work work) {
    double best = 1e9;
    for (int round = 0; round < 20; ++round) best = std::min(best, nanoseconds_each(work));
    std::printf("%-41s%8.1f\n", label, best);
}

int started_set(std::initializer_list<const char*> names, int granularity = PAPI_GRN_THR) {
    int set = PAPI_NULL;
    bool worked =
        PAPI_set_granularity(granularity) == PAPI_OK && PAPI_create_eventset(&set) == PAPI_OK;
    for (const char* name : names) worked = worked && PAPI_add_named_event(set, name) == PAPI_OK;
    if (worked && PAPI_start(set) == PAPI_OK) return set;
    PAPI_perror("cannot count");
    std::exit(1);
}

}  // namespace

int main() {
    // Pointers that are taken before the hooks go in stay libc's own.
    const auto find = []<typename Function>(Function* /*type*/, const char* name) {
        return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
    };
    auto* plain_read = find(read, "read");
    auto* plain_write = find(write, "write");
    auto* plain_fwrite = find(fwrite, "fwrite");
    const int zeros = open("/dev/zero", O_RDONLY);
    const int sink = open("/dev/null", O_WRONLY);
    FILE* stream = fdopen(sink, "w");
    char byte = 0;
    const auto compare_calls = [&](const char* label) {
        compare(label, plain_read, "read", zeros, &byte, 1U);
        compare(label, plain_write, "write", sink, &byte, 1U);
        compare(label, plain_fwrite, "fwrite", &byte, 1U, 1U, stream);
    };
    const std::initializer_list<const char*> eleven{
        "READ_BYTES",  "READ_CALLS",  "READ_USEC",  "READ_EOF",  "READ_SHORT", "READ_ERR",
        "WRITE_BYTES", "WRITE_CALLS", "WRITE_USEC", "WRITE_ERR", "WRITE_SHORT"};
    std::array<long long, 11> values{};
    PAPI_library_init(PAPI_VER_CURRENT);

    std::printf("%-33s%8s%8s\n", "ns for 1 byte", "libc", "added");
    PAPI_stop(started_set(eleven), nullptr);
    compare_calls("nothing counts");
    const auto compare_under = [&](const char* label, int set) {
        compare_calls(label);
        if (PAPI_stop(set, values.data()) != PAPI_OK || values[0] != long{batch} * rounds) {
            std::fputs("READ_BYTES is wrong\n", stderr);
            std::exit(1);
        }
    };
    compare_under("bytes alone", started_set({"READ_BYTES", "WRITE_BYTES"}));
    compare_under("eleven events", started_set(eleven));
    compare_under("eleven, whole process", started_set(eleven, PAPI_GRN_PROC));
    compare_under("sockets and readiness",
                  started_set({"READ_BYTES", "SOCK_READ_BYTES", "READ_WOULD_BLOCK"}));

    void* counter = nullptr;
    papi_sde_create_counter(papi_sde_init("bench"), "count", PAPI_SDE_DELTA, &counter);
    std::printf("\n%-41s%8s\n", "ns", "");
    time_alone("papi_sde_inc_counter", [=] { papi_sde_inc_counter(counter, 1); });
    const auto time_read = [&](const char* label, int set) {
        time_alone(label, [&] { PAPI_read(set, values.data()); });
        PAPI_stop(set, nullptr);
    };
    time_read("PAPI_read, the eleven", started_set(eleven));
    time_read("PAPI_read, an exported counter", started_set({"sde:::bench::count"}));
    time_read("PAPI_read, io:::rchar", started_set({"io:::rchar"}));
    time_read("PAPI_read, net:::lo:rx:bytes", started_set({"net:::lo:rx:bytes"}));
}
