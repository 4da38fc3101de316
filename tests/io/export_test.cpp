// Software-defined events, through Tallis's interface and libsde's, and PAPI's components.
#include <gmock/gmock.h>
#include <papi.h>
#include <sde_lib.h>
#include <unistd.h>
#include <tallis/export.hpp>
#include <tallis/tallis.hpp>

#include <array>
#include <bit>
#include <thread>

#include "io/values.hpp"

namespace tallis {
namespace {

using test::values_of;
using testing::ElementsAre;
using testing::HasSubstr;

std::string miss_of(Counters& counters) {
    return counters.read().partial().front().missed;
}

std::int64_t bits(double number) {
    return std::bit_cast<std::int64_t>(number);
}

TEST(Export, ACounterCountsUpAndAGaugeShowsItsLevel) {
    ExportedCounter sent{"queue::sent", "Messages sent", "messages"};
    std::int64_t depth = 7;
    const ExportedGauge gauge{"queue::depth / now", [&] { return depth; }};
    sent += 100;
    Counters counters{"sde:::queue::sent", "sde:::queue::depth / now"};
    counters.start();
    const auto work = [&] {
        for (int round = 0; round < 10'000; ++round) ++sent;
    };
    std::thread other{work};
    work();
    other.join();
    EXPECT_THAT(values_of(counters), ElementsAre(20'000, 7));
    counters.reset();
    sent += 3;
    depth = -2;
    counters.stop();
    depth = 50;
    EXPECT_THAT(values_of(counters), ElementsAre(3, -2));
    EXPECT_EQ((*counters.read().begin()).unit, "messages");
    EXPECT_THROW(ExportedCounter{"queue::sent"}, Error);
    EXPECT_THROW(ExportedCounter{"no library"}, Error);
}

TEST(Export, AnEventIsIncompleteUntilItIsExportedAndOnceItIsWithdrawn) {
    Counters counters{"sde:::late::event"};
    counters.start();
    EXPECT_THAT(miss_of(counters), HasSubstr("nothing in the program has exported"));
    {
        ExportedCounter event{"late::event"};
        event += 5;
        EXPECT_THAT(values_of(counters), ElementsAre(5));
    }
    const ExportedCounter another{"late::event"};
    counters.stop();
    EXPECT_THAT(miss_of(counters), HasSubstr("withdrew"));
    counters.reset();
    counters.start();
    EXPECT_THAT(values_of(counters), ElementsAre(0));
}

TEST(Export, AHandlerRunsOnceForEachPeriod) {
    ExportedCounter event{"handled::event"};
    Counters counters{"sde:::handled::event"};
    int calls = 0;
    counters.on_overflow(0, 10, [&](const Overflow& overflow) {
        calls += overflow.address != nullptr && overflow.context != nullptr;
    });
    event += 100;
    counters.start();
    for (const int amount : {9, 1, 25, 4}) event += amount;
    counters.stop();
    event += 100;
    EXPECT_EQ(calls, 3);
}

TEST(Libsde, DoublesAndGroupsCountFromTheSetsZero) {
    papi_handle_t library = papi_sde_init("solver");
    float seconds = 1.5F;
    std::array counts{1000, 10};
    papi_sde_register_counter(library, "seconds", PAPI_SDE_RW, PAPI_SDE_float, &seconds);
    for (const std::size_t index : {0U, 1U}) {
        const char* name = index == 0 ? "left" : "right";
        papi_sde_register_counter(library, name, PAPI_SDE_DELTA, PAPI_SDE_int, &counts.at(index));
        EXPECT_EQ(papi_sde_add_counter_to_group(library, name, "most", PAPI_SDE_MAX), SDE_OK);
    }
    EXPECT_EQ(papi_sde_add_counter_to_group(library, "most", "most", PAPI_SDE_MAX), SDE_EINVAL);
    EXPECT_EQ(papi_sde_add_counter_to_group(library, "seconds", "most", PAPI_SDE_MAX), SDE_EINVAL);

    Counters counters{"sde:::solver::seconds", "sde:::solver::most"};
    counters.start();
    seconds += 0.25F;
    counts = {1001, 15};
    std::array<std::int64_t, 2> sums{bits(2), 0};
    EXPECT_EQ(counters.accumulate(sums), Status::ok);
    EXPECT_THAT(sums, ElementsAre(bits(2.25), 5));
    EXPECT_EQ(counters.write(std::array<std::int64_t, 2>{bits(8), 100}), Status::ok);
    seconds += 1;
    ++counts[0];
    counters.stop();
    EXPECT_EQ(seconds, 9);
    EXPECT_THAT(values_of(counters), ElementsAre(bits(9), 101));
    EXPECT_THROW(counters.add_formula("double", "2 * sde:::solver::seconds"), Error);
    EXPECT_EQ(papi_sde_shutdown(library), SDE_OK);
}

// LeakSanitizer sees any copy that a start, a reset or a stop makes.
TEST(Libsde, ARecorderIsCopiedOnlyForAReader) {
    void* recorder = nullptr;
    papi_sde_create_recorder(papi_sde_init("series"), "r", sizeof(int), papi_sde_compare_int,
                             &recorder);
    Counters counters{"sde:::series::r:CNT", "sde:::series::r:MIN", "sde:::series::r:Q3"};
    for (const int value : {30, 10, 50, 20, 40}) papi_sde_record(recorder, sizeof value, &value);
    EXPECT_EQ(papi_sde_record(recorder, 1, "x"), SDE_EINVAL);
    EXPECT_EQ(papi_sde_inc_counter(recorder, 1), SDE_EINVAL);
    counters.start();
    counters.reset();
    counters.stop();
    std::vector<std::int64_t> values = values_of(counters);
    for (std::int64_t& value : std::span{values}.subspan(1)) {
        auto* copy = reinterpret_cast<int*>(value);
        value = *copy;
        std::free(copy);
    }
    EXPECT_THAT(values, ElementsAre(5, 10, 40));
}

TEST(Components, EachListsEventsOfItsOwnOrSaysWhyItIsOff) {
    const ExportedGauge gauge{"listed::level", [] { return 1; }};
    ASSERT_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    for (const std::string name :
         {"appio", "io", "net", "stealtime", "rapl", "powercap", "coretemp", "infiniband", "sde"}) {
        const int index = PAPI_get_component_index(name.c_str());
        ASSERT_GT(index, 0) << name;
        int listed = 0;
        PAPI_event_info_t event{};
        for (int code = PAPI_NATIVE_MASK, step = PAPI_ENUM_FIRST;
             PAPI_enum_cmp_event(&code, step, index) == PAPI_OK;
             step = PAPI_ENUM_EVENTS, ++listed) {
            ASSERT_EQ(PAPI_get_event_info(code, &event), PAPI_OK);
            EXPECT_THAT(event.symbol, testing::StartsWith(name + ":::"));
            EXPECT_EQ(event.component_index, index);
        }
        const PAPI_component_info_t& info = *PAPI_get_component_info(index);
        EXPECT_EQ(listed, info.num_native_events) << name;
        EXPECT_EQ(info.disabled != 0, listed == 0) << name;
        EXPECT_EQ(info.disabled != 0,
                  std::string{info.disabled_reason}.find("Fix:") != std::string::npos);
    }
    int code = 0;
    PAPI_event_info_t event{};
    ASSERT_EQ(PAPI_event_name_to_code("listed::level", &code), PAPI_OK);
    ASSERT_EQ(PAPI_get_event_info(code, &event), PAPI_OK);
    EXPECT_EQ(event.value_type, PAPI_VALUETYPE_ABSOLUTE);
    ASSERT_EQ(PAPI_event_name_to_code("lo:rx:bytes", &code), PAPI_OK);
    EXPECT_EQ(PAPI_get_event_component(code), PAPI_get_component_index("net"));
}

TEST(Devices, TheProcessorMatchesTheSystem) {
    std::vector<void*> types;
    for (void* type = nullptr; PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &type) == PAPI_OK;)
        types.push_back(type);
    ASSERT_EQ(types.size(), 3U);
    const auto number = [&](PAPI_dev_attr_e attribute, int index = 0) {
        unsigned value = 0;
        const int result = PAPI_get_dev_attr(types[0], index, attribute, &value);
        return result == PAPI_OK ? long{value} : result;
    };
    long threads = 0;
    for (int node = 0; node < number(PAPI_DEV_ATTR__CPU_UINT_NUMA_COUNT); ++node)
        threads += number(PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA, node);
    EXPECT_EQ(threads, sysconf(_SC_NPROCESSORS_ONLN));
    EXPECT_EQ(number(PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT), threads);
    EXPECT_GT(number(PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE), 0);
    EXPECT_EQ(number(PAPI_DEV_ATTR__CPU_UINT_FAMILY, 1), PAPI_EINVAL);
    EXPECT_EQ(number(PAPI_DEV_ATTR__CUDA_UINT_WARP_SIZE), PAPI_ENOSUPP);
    EXPECT_EQ(PAPI_get_dev_type_attr(&threads, PAPI_DEV_TYPE_ATTR__INT_COUNT, &threads),
              PAPI_EINVAL);
}

}  // namespace
}  // namespace tallis
