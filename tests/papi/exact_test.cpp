// PAPI's calls on exact events, whose right values are known to the instruction.
#include <execinfo.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "papi/fixture.hpp"
#include "support/restrictions.hpp"

// Each round is 4 instructions: a multiplication, a jump, a decrement and a conditional jump.
extern "C" void run_rounds(long rounds);
asm(R"(
    .text
run_rounds:
    .cfi_startproc
1:  mulsd %xmm1, %xmm0
    jmp 2f
2:  dec %rdi
    jnz 1b
    ret
    .cfi_endproc
)");

namespace tallis::test {
namespace {

using testing::Each, testing::ElementsAre, testing::HasSubstr;

class ExactPapi : public Papi {
protected:
    // On a machine with a PMU too.
    ExactPapi() { setenv("TALLIS_METHOD", "exact", 1); }
};

template <std::size_t size = 1>
std::array<long long, size> count_rounds(int set, long rounds) {
    std::array<long long, size> values{};
    long long* const place = values.data();
    PAPI_start(set);
    run_rounds(rounds);
    const int result = PAPI_stop(set, place);
    EXPECT_EQ(result, PAPI_OK) << latest_error();
    return values;
}

TEST_F(Papi, CountsUnconditionalBranchesExactlyEveryTime) {
    const int set = set_of({"PAPI_BR_UCN"});
    for (int run = 0; run < 100; ++run) {
        ASSERT_EQ(PAPI_reset(set), PAPI_OK);
        // The call into the loop and its return are two more.
        ASSERT_THAT(count_rounds(set, 500'000), ElementsAre(500'002)) << "in run " << run;
    }
}

TEST_F(ExactPapi, EveryAvailablePresetCanBeAddedAndCounts) {
    const std::vector<int> available = codes_after_first(PAPI_PRESET_MASK, PAPI_PRESET_ENUM_AVAIL);
    EXPECT_EQ(std::ssize(available), PAPI_get_component_info(0)->num_preset_events);
    EXPECT_THAT(available, testing::Contains(PAPI_TOT_INS));
    for (int code = PAPI_PRESET_MASK; code < PAPI_END; ++code) {
        const bool listed = std::count(available.begin(), available.end(), code) != 0;
        const int set = set_of({});
        EXPECT_EQ(info_of(code).count != 0, listed);
        ASSERT_EQ(PAPI_add_event(set, code), listed ? PAPI_OK : PAPI_ENOEVNT);
        if (listed)
            EXPECT_GE(count_rounds(set, 10)[0], 0);
        else
            EXPECT_THAT(latest_error(), HasSubstr("Fix: "));
    }
}

TEST_F(ExactPapi, NoCallIntoTheLibraryIsCounted) {
    const int set = set_of({"calls", "returns"});
    int other = PAPI_NULL;
    std::array<long long, 2> counts{};
    long long* const values = counts.data();
    PAPI_event_info_t info;
    PAPI_start(set);
    PAPI_create_eventset(&other);
    PAPI_add_named_event(other, "no such event");
    PAPI_add_event(other, PAPI_TOT_INS);
    PAPI_profil(values, 8, nullptr, 2, other, PAPI_TOT_INS, 1'000'000, 0);
    PAPI_start(other);
    PAPI_stop(other, values);
    PAPI_get_event_info(PAPI_TOT_INS, &info);
    PAPI_get_hardware_info();
    PAPI_get_real_nsec();
    PAPI_strerror(PAPI_EINVAL);
    PAPI_stop(set, values);
    EXPECT_THAT(counts, ElementsAre(0, 0));
    EXPECT_STREQ(info.note, "exact");
}

TEST_F(ExactPapi, ReadsAccumulatesWritesAndResets) {
    const int set = set_of({"PAPI_DP_OPS"});
    std::array<long long, 5> seen{0, 1000, 7, 0, 0};
    PAPI_start(set);
    run_rounds(10);
    PAPI_read(set, seen.data());
    run_rounds(10);
    PAPI_accum(set, &seen[1]);
    PAPI_write(set, &seen[2]);
    run_rounds(10);
    PAPI_read(set, &seen[2]);
    PAPI_reset(set);
    run_rounds(3);
    PAPI_stop(set, &seen[3]);
    run_rounds(10);
    PAPI_read(set, &seen[4]);
    EXPECT_THAT(seen, ElementsAre(10, 1020, 17, 3, 3));
}

TEST_F(ExactPapi, AMultiplexedDifferenceIsExact) {
    ASSERT_EQ(define_events("EVENT,FELL,DERIVED_SUB,PAPI_BR_CN,PAPI_BR_TKN"), "");
    const int set = set_of({});
    ASSERT_EQ(PAPI_assign_eventset_component(set, 0), PAPI_OK);
    ASSERT_EQ(PAPI_set_multiplex(set), PAPI_OK);
    for (const char* name : {"PAPI_BR_NTK", "FELL"})
        ASSERT_EQ(PAPI_add_named_event(set, name), PAPI_OK);
    EXPECT_THAT(count_rounds<2>(set, 100'000), Each(1));
}

TEST_F(ExactPapi, UserEventsRoundOnlyAtTheEnd) {
    ASSERT_EQ(define_events("EVENT,PERCENT,DERIVED_INFIX,N1/N0*100,PAPI_BR_CN,PAPI_BR_TKN\n"
                            "EVENT,EIGHTH,DERIVED_POSTFIX,N0|0.125|*|,PAPI_DP_OPS\n"
                            "EVENT,MIXED,DERIVED_INFIX,N0*(1.5-1/N1),EIGHTH,PAPI_DP_OPS\n"
                            "PRESET,PAPI_INT_INS,DERIVED_ADD,PAPI_DP_OPS,PAPI_BR_CN\n"),
              "");
    EXPECT_THAT(count_rounds<4>(set_of({"PERCENT", "EIGHTH", "MIXED", "PAPI_INT_INS"}), 100),
                ElementsAre(99, 12, 18, 200));
}

TEST_F(ExactPapi, AnOverflowHandlerReadsAndUnwinds) {
    static std::vector<long long> readings;
    static std::vector<int> positions;
    static int unwound = 0;
    const auto handler = [](int set, void* address, long long vector, void* /*context*/) {
        std::array<long long, 2> values{};
        PAPI_read(set, values.data());
        readings.push_back(values[1]);
        int count = 1;
        PAPI_get_overflow_event_index(set, vector, &positions.emplace_back(), &count);
        std::array<void*, 32> frames{};
        backtrace(frames.data(), frames.size());
        auto* const found = std::find(frames.begin(), frames.end() - 1, address);
        unwound += found[1] != nullptr && *found == address;
    };
    const int set = set_of({"PAPI_TOT_INS", "PAPI_DP_OPS"});
    EXPECT_EQ(PAPI_overflow(set, PAPI_BR_CN, 1000, 0, handler), PAPI_ENOEVNT);
    ASSERT_EQ(PAPI_overflow(set, PAPI_DP_OPS, 1000, 0, handler), PAPI_OK);
    const auto sampled = count_rounds<2>(set, 3500);
    EXPECT_THAT(readings, ElementsAre(1000, 2000, 3000));
    EXPECT_THAT(positions, Each(1));
    EXPECT_EQ(unwound, 3);

    ASSERT_EQ(PAPI_overflow(set, PAPI_DP_OPS, 0, 0, nullptr), PAPI_OK);
    EXPECT_EQ(count_rounds<2>(set, 3500), sampled);
    EXPECT_EQ(readings.size(), 3);
}

TEST_F(ExactPapi, AProfileHasEachSampleAtItsAddress) {
    const int set = set_of({"PAPI_DP_OPS"});
    auto* const loop = reinterpret_cast<char*>(run_rounds);
    // A bucket for every two bytes. The multiplication is four bytes long.
    std::array<std::uint16_t, 4> buckets{};
    ASSERT_EQ(PAPI_profil(buckets.data(), sizeof buckets, loop, 65536, set, PAPI_DP_OPS, 10, 0),
              PAPI_OK);
    count_rounds(set, 1000);
    EXPECT_THAT(buckets, ElementsAre(0, 0, 100, 0));
    count_rounds(set, 700'000);
    EXPECT_EQ(buckets[2], 65535);

    std::array<std::uint64_t, 2> wide{};
    std::array<PAPI_sprofil_t, 2> ranges{
        {{wide.data(), 8, nullptr, 2}, {&wide[1], 8, loop + 8, 65536}}};
    ASSERT_EQ(PAPI_sprofil(ranges.data(), 2, set, PAPI_DP_OPS, 10, PAPI_PROFIL_BUCKET_64), PAPI_OK);
    count_rounds(set, 1000);
    EXPECT_THAT(wide, ElementsAre(100, 0));
}

TEST_F(ExactPapi, InheritsThreadsAndProcesses) {
    const int set = set_of({"PAPI_DP_OPS"});
    PAPI_option_t option{.inherit{set, PAPI_INHERIT_ALL}};
    ASSERT_EQ(PAPI_set_opt(PAPI_INHERIT, &option), PAPI_OK);
    long long operations = 0;
    PAPI_start(set);
    std::thread{run_rounds, 100}.join();
    if (fork() == 0) {
        run_rounds(20);
        _exit(0);
    }
    wait(nullptr);
    EXPECT_EQ(PAPI_stop(set, &operations), PAPI_OK);
    EXPECT_EQ(operations, 120);
}

TEST_F(ExactPapi, AForkedChildGetsAnErrorAndThenItsOwnCount) {
    const int set = set_of({"PAPI_DP_OPS"});
    const auto child = [=] {
        long long value = 0;
        const bool refused = PAPI_stop(set, &value) == PAPI_ECLOST;
        _exit(refused && count_rounds(set, 5)[0] == 5 ? 0 : 1);
    };
    PAPI_start(set);
    EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

TEST_F(ExactPapi, RefusesWhatTranslationCannotSee) {
    const int set = set_of({"PAPI_TOT_INS"});
    EXPECT_EQ(PAPI_attach(set, static_cast<unsigned long>(getpid())), PAPI_ECMP);
    EXPECT_EQ(PAPI_set_domain(PAPI_DOM_KERNEL), PAPI_ENOSUPP);
    EXPECT_EQ(PAPI_set_domain(PAPI_DOM_ALL), PAPI_OK);
    EXPECT_EQ(PAPI_get_opt(PAPI_DEFDOM, nullptr), PAPI_DOM_USER);
    EXPECT_EQ(count_rounds(set, 200)[0] - count_rounds(set, 100)[0], 400);
}

TEST_F(Papi, CountsExactlyWherePerfEventsAreForbidden) {
    const auto restricted = [] {
        forbid_perf_event_open();
        const PAPI_component_info_t& component = *PAPI_get_component_info(0);
        std::fputs(component.partially_disabled_reason, stderr);
        const int set = set_of({"PAPI_DP_OPS", "PAPI_TOT_INS"});
        const bool refused = PAPI_add_named_event(set, "perf::CPU-MIGRATIONS") == PAPI_EPERM;
        _exit(refused && component.disabled == 0 && count_rounds<2>(set, 9)[0] == 9 ? 0 : 1);
    };
    EXPECT_EXIT(restricted(), testing::ExitedWithCode(0), "seccomp.*Fix: ");
}

TEST_F(ExactPapi, ARateUnderTranslationNeedsTheSwitch) {
    float real = 0;
    float cpu = 0;
    float rate = 0;
    long long operations = -1;
    unsetenv("TALLIS_MODEL");
    EXPECT_EQ(PAPI_flops_rate(PAPI_DP_OPS, &real, &cpu, &operations, &rate), PAPI_ENOEVNT);
    EXPECT_THAT(latest_error(), HasSubstr("TALLIS_MODEL=1"));
    EXPECT_EQ(PAPI_rate_stop(), PAPI_ENOEVNT);

    setenv("TALLIS_MODEL", "1", 1);
    PAPI_flops_rate(PAPI_DP_OPS, &real, &cpu, &operations, &rate);
    for (const long rounds : {100'000, 5000}) {
        run_rounds(rounds);
        ASSERT_EQ(PAPI_flops_rate(PAPI_DP_OPS, &real, &cpu, &operations, &rate), PAPI_OK);
        EXPECT_EQ(operations, rounds);
    }
    EXPECT_EQ(PAPI_rate_stop(), PAPI_OK);
    EXPECT_NEAR(rate * cpu * 1e6, 5000, 1);
}

}  // namespace
}  // namespace tallis::test
