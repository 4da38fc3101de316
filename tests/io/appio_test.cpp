// The appio source inside a program: scopes, threads, handlers, resets, and Tallis's own I/O.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <papi.h>
#include <sys/wait.h>
#include <unistd.h>
#include <tallis/tallis.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "io/values.hpp"

namespace tallis {
namespace {

using test::values_of;
using testing::ElementsAre;
using testing::HasSubstr;

void write_bytes(std::size_t size) {
    static const int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    static const std::array<char, 1000> zeros{};
    ASSERT_EQ(write(sink, zeros.data(), size), static_cast<ssize_t>(size));
}

TEST(Appio, ResetAndAccumulateAlsoRestartAMean) {
    Counters counters{"WRITE_BYTES", "appio:::WRITE_CALLS", "WRITE_BLOCK_SIZE"};
    counters.start();
    write_bytes(1000);
    counters.reset();
    write_bytes(10);
    write_bytes(30);
    std::array<std::int64_t, 3> sums{100, 0, 0};
    EXPECT_EQ(counters.accumulate(sums), Status::ok);
    write_bytes(7);
    counters.stop();
    write_bytes(500);
    counters.start();
    write_bytes(9);
    counters.stop();
    EXPECT_THAT(sums, ElementsAre(140, 2, 20));
    EXPECT_THAT(values_of(counters), ElementsAre(16, 2, 8));
}

TEST(Appio, CountsCppStreams) {
    Counters counters{"WRITE_BYTES", "READ_BYTES", "OPEN_CALLS", "OPEN_FDS"};
    const std::string path = testing::TempDir() + "tallis-stream-" + std::to_string(getpid());
    counters.start();
    std::ofstream{path} << 12345 << std::string(20'000, 'x') << '\n';
    std::string line;
    std::getline(std::ifstream{path}, line);
    counters.stop();
    unlink(path.c_str());
    EXPECT_THAT(values_of(counters), ElementsAre(20'006, 20'006, 2, 0));
}

TEST(Appio, EachScopeHasItsOwnThreadsAndChildren) {
    std::atomic<int> step = 0;
    std::thread older{[&] {
        step.wait(0);
        write_bytes(1);
    }};
    Counters thread{"WRITE_BYTES"};
    Counters descendants({"WRITE_BYTES"}, {.scope = Scope::descendants});
    Counters process({"WRITE_BYTES"}, {.scope = Scope::process});
    for (Counters* counters : {&thread, &descendants, &process}) counters->start();
    step = 1;
    step.notify_all();
    older.join();
    write_bytes(2);
    std::thread{[] { std::thread{write_bytes, 4}.join(); }}.join();
    if (fork() == 0) {
        write_bytes(8);
        _exit(0);
    }
    wait(nullptr);
    EXPECT_EQ(std::system("env -i /bin/echo 123456789012345 > /dev/null"), 0);
    for (Counters* counters : {&thread, &descendants, &process}) counters->stop();
    EXPECT_THAT(values_of(thread), ElementsAre(2));
    EXPECT_THAT(values_of(descendants), ElementsAre(2 + 4 + 8 + 16));
    EXPECT_THAT(values_of(process), ElementsAre(1 + 2 + 4 + 8 + 16));
}

TEST(Appio, AChildThatCannotBeHookedMakesTheCountIncomplete) {
    Counters counters({"WRITE_BYTES"}, {.scope = Scope::descendants});
    counters.start();
    EXPECT_NE(std::system("/no/such/program 2> /dev/null"), 0);
    EXPECT_TRUE(counters.read().complete());
    EXPECT_EQ(std::system("/sbin/ldconfig --version > /dev/null"), 0);  // it is static
    counters.stop();
    EXPECT_THAT(counters.read().partial().front().missed, HasSubstr("cannot be hooked"));
}

TEST(Appio, LosesNothingAmongBusyThreadsAndSignalHandlers) {
    static std::atomic<std::int64_t> handled = 0;
    const auto previous = std::signal(SIGUSR1, [](int) {
        write_bytes(100);
        ++handled;
    });
    write_bytes(1);
    std::atomic<bool> done = false;
    // It is in libc while the hooks go in.
    std::thread other{[&] {
        while (!done) write_bytes(3);
    }};
    Counters counters{"WRITE_BYTES"};
    counters.start();
    std::thread signaller{[&, target = pthread_self()] {
        for (int sent = 0; sent < 200; ++sent, usleep(50)) pthread_kill(target, SIGUSR1);
        done = true;
    }};
    std::int64_t own = 0;
    for (; !done; ++own) write_bytes(1);
    signaller.join();
    other.join();
    counters.stop();
    std::signal(SIGUSR1, previous);
    EXPECT_GT(handled, 0);
    EXPECT_THAT(values_of(counters), ElementsAre(own + 100 * handled));
}

TEST(Appio, ThreadsThatShareAStreamCountEachByteOnce) {
    Counters counters({"WRITE_BYTES", "WRITE_CALLS"}, {.scope = Scope::process});
    FILE* stream = std::fopen("/dev/null", "we");
    counters.start();
    const auto print = [=] {
        for (int round = 0; round < 50'000; ++round) std::fprintf(stream, "%05d", round);
    };
    std::thread other{print};
    print();
    other.join();
    std::fclose(stream);
    counters.stop();
    EXPECT_THAT(values_of(counters), ElementsAre(500'000, 100'000));
}

TEST(Appio, TimesAWaitAgainstTheSystemsClock) {
    Counters counters{"SELECT_USEC", "duration_time"};
    timeval pause{0, 20'000};
    counters.start();
    select(0, nullptr, nullptr, nullptr, &pause);
    counters.stop();
    const auto values = values_of(counters);
    EXPECT_GE(values[0], 19'900);
    EXPECT_LE(values[0], values[1] / 990);
}

TEST(OwnIo, ShowsInNeitherView) {
    Counters counters{"READ_CALLS", "WRITE_CALLS", "OPEN_CALLS", "io:::rchar",
                      "io:::wchar", "io:::syscr",  "io:::syscw"};
    Counters busy{"page-faults", "net:::lo:rx:bytes", "stealtime:::TOTAL", "io:::rchar"};
    counters.start();
    busy.start();
    EXPECT_TRUE(busy.read().complete());
    EXPECT_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    PAPI_dmem_info_t memory;
    EXPECT_EQ(PAPI_get_dmem_info(&memory), PAPI_OK);
    EXPECT_NE(PAPI_get_hardware_info(), nullptr);
    EXPECT_NE(PAPI_query_named_event("NO_SUCH_EVENT"), PAPI_OK);  // which asks libpfm4
    PAPI_perror("as intended");
    write_bytes(10);
    counters.stop();
    const auto values = values_of(counters);
#ifndef __SANITIZE_ADDRESS__  // whose runtime reads and writes pipes
    EXPECT_THAT(std::span{values}.subspan(3), ElementsAre(0, 10, 0, 1));
#endif
    EXPECT_THAT(std::span{values}.first(3), ElementsAre(0, 1, testing::Le(1)));
}

}  // namespace
}  // namespace tallis
