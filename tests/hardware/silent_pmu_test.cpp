// A PMU whose events open and stay at 0, as some hypervisors offer. The linker sends the library's
// system calls here, where each hardware event becomes the kernel's dummy one.
#include <gmock/gmock.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "core/description.hpp"
#include "sources/registry.hpp"

// NOLINTBEGIN(readability-identifier-naming): the linker's names
extern "C" long __real_syscall(long number, ...);

extern "C" long __wrap_syscall(long number, long first, long second, long third, long fourth,
                               long fifth) {
    auto* attributes = reinterpret_cast<perf_event_attr*>(first);
    if (number == SYS_perf_event_open && attributes->type == PERF_TYPE_HARDWARE) {
        attributes->type = PERF_TYPE_SOFTWARE;
        attributes->config = PERF_COUNT_SW_DUMMY;
    }
    return __real_syscall(number, first, second, third, fourth, fifth);
}
// NOLINTEND(readability-identifier-naming)

namespace tallis::core {
namespace {

TEST(SilentPmu, IsFoundOutAndAutoCountsExactly) {
    const auto under = [](Method method, const char* event) {
        return describe(sources::catalogue(), event, {.method = method});
    };
    for (const char* needed : {"perf:::page-faults", "exact:::instructions"})
        if (const auto refusal = under(Method::automatic, needed).refusal)
            GTEST_SKIP() << refusal->text();
    EXPECT_THAT(under(Method::hardware, "cycles").refusal.value().cause,
                testing::HasSubstr("it counted 0 instructions"));
    const Description instructions = under(Method::automatic, "instructions");
    EXPECT_FALSE(instructions.refusal);
    EXPECT_EQ(instructions.origin, Origin::exact);
}

}  // namespace
}  // namespace tallis::core
