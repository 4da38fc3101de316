// PAPI's calls where they need no translation, so that they also run under the sanitizers.
#include <rapidcheck.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <latch>
#include <thread>

#include "core/regions.hpp"
#include "core/topology.hpp"
#include "papi/fixture.hpp"
#include "support/restrictions.hpp"

namespace tallis::test {
namespace {

using testing::AllOf, testing::Each, testing::ElementsAre, testing::Ge, testing::HasSubstr;
using testing::Le, testing::StartsWith;

constexpr int pages = 200;
const auto about_a_fault_a_page = AllOf(Ge(pages), Le(pages * 3 / 2));

void touch_pages() {
    const auto page = static_cast<std::size_t>(getpagesize());
    void* memory = mmap(nullptr, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (std::size_t at = 0; at < pages * page; at += page)
        static_cast<volatile char*>(memory)[at] = 1;
    munmap(memory, pages * page);
}

std::string name_of(int code) {
    std::array<char, PAPI_MAX_STR_LEN> name{};
    const int result = PAPI_event_code_to_name(code, name.data());
    return result == PAPI_OK ? name.data() : std::to_string(result);
}

bool has_kernel_counters() {
    return PAPI_query_named_event("perf:::page-faults") == PAPI_OK;
}

TEST_F(Papi, CodesAndNames) {
    EXPECT_EQ(name_of(PAPI_TOT_CYC), "PAPI_TOT_CYC");
    EXPECT_EQ(name_of(PAPI_FP_OPS), "PAPI_FP_OPS");
    EXPECT_EQ(name_of(PAPI_PRESET_MASK | (PAPI_MAX_PRESET_EVENTS - 1)),
              std::to_string(PAPI_ENOTPRESET));
    EXPECT_EQ(name_of(static_cast<int>(PAPI_NATIVE_AND_MASK)), std::to_string(PAPI_ENOTPRESET));
    EXPECT_EQ(name_of(PAPI_PRESET_AND_MASK), std::to_string(PAPI_ENOEVNT));

    int first = PAPI_NATIVE_MASK;
    ASSERT_EQ(PAPI_enum_event(&first, PAPI_ENUM_FIRST), PAPI_OK);
    std::vector<int> natives = codes_after_first(PAPI_NATIVE_MASK, PAPI_ENUM_EVENTS);
    ASSERT_FALSE(natives.empty());
    natives.push_back(first);
    for (const int code : natives) EXPECT_EQ(code_of(name_of(code).c_str()), code);
}

TEST_F(Papi, NoIntegerCrashesACall) {
    const auto extreme = rc::gen::apply(
        [](unsigned kind, unsigned index, unsigned shift) {
            return static_cast<int>(kind << 30U | index >> (2 + shift % 30));
        },
        rc::gen::arbitrary<unsigned>(), rc::gen::resize(100, rc::gen::arbitrary<unsigned>()),
        rc::gen::arbitrary<unsigned>());
    EXPECT_TRUE(rc::check([&] {
        const int number = *extreme;
        PAPI_event_info_t info;
        const bool named = name_of(number)[0] != '-';
        RC_ASSERT((PAPI_get_event_info(number, &info) == PAPI_OK) == named);
        RC_ASSERT((PAPI_get_event_component(number) >= 0) == named);
        RC_ASSERT(named || PAPI_query_event(number) < 0);
        int code = number;
        RC_ASSERT(PAPI_enum_event(&code, *rc::gen::inRange(-2, 40)) < 0 || name_of(code)[0] != '-');
        long long value = 0;
        RC_ASSERT(PAPI_read(number, &value) == PAPI_ENOEVST);
    }));
}

TEST_F(Papi, ManyThreadsGetOneCode) {
    std::array<int, 8> presets{};
    std::array<int, 8> natives{};
    std::latch ready{presets.size()};
    std::vector<std::jthread> threads;
    for (std::size_t index = 0; index < presets.size(); ++index) {
        threads.emplace_back([&, index] {
            ready.arrive_and_wait();
            presets[index] = code_of("PAPI_TOT_INS");
            natives[index] = code_of("perf::MINOR-FAULTS");
            PAPI_query_event(presets[index]);
        });
    }
    threads.clear();
    EXPECT_THAT(presets, Each(PAPI_TOT_INS));
    EXPECT_THAT(natives, Each(code_of("perf::MINOR-FAULTS")));
}

TEST_F(Papi, AModifierEnumeratesItsClassOnly) {
    const auto names = [](int modifier) {
        std::vector<std::string> found;
        for (const int code : codes_after_first(PAPI_PRESET_MASK, modifier))
            found.push_back(name_of(code).substr(5));
        return found;
    };
    EXPECT_THAT(names(PAPI_PRESET_ENUM_BR),
                ElementsAre("BRU_IDL", "BTAC_M", "BR_UCN", "BR_CN", "BR_TKN", "BR_NTK", "BR_MSP",
                            "BR_PRC", "BR_INS"));
    EXPECT_THAT(names(PAPI_PRESET_ENUM_MEM),
                ElementsAre("LSU_IDL", "CSR_FAL", "CSR_SUC", "CSR_TOT", "MEM_SCY", "MEM_RCY",
                            "MEM_WCY", "LD_INS", "SR_INS", "LST_INS"));
    EXPECT_THAT(names(PAPI_PRESET_ENUM_CACH),
                AllOf(testing::SizeIs(56), Each(testing::MatchesRegex("(L[123]|CA|PRF)_.*"))));
    EXPECT_EQ(names(PAPI_ENUM_EVENTS).size(), 107);
}

TEST_F(Papi, LibpfmNamesMeanTheKernelsEvents) {
    const auto term_of = [](const char* name) {
        return std::string{info_of(code_of(name)).name[0]};
    };
    EXPECT_EQ(term_of("perf::PERF_COUNT_SW_PAGE_FAULTS_MIN"), term_of("minor-faults"));
    EXPECT_EQ(term_of("perf_event:::perf::TASK-CLOCK"), term_of("task-clock"));
    EXPECT_EQ(term_of("PERF_COUNT_SW_PAGE_FAULTS:u=1:k=0"), term_of("page-faults:u"));
    EXPECT_EQ(PAPI_query_named_event("task-clock,page-faults"), PAPI_ENOEVNT);
    EXPECT_EQ(PAPI_query_named_event("PAPI_TOT_INZ"), PAPI_ENOEVNT);
    EXPECT_THAT(latest_error(), AllOf(HasSubstr("'PAPI_TOT_INZ'"), HasSubstr("try PAPI_TOT_INS")));
}

TEST(PapiLifetime, NeedsItsOwnVersionAndComesBackAfterShutdown) {
    int set = PAPI_NULL;
    EXPECT_EQ(PAPI_create_eventset(&set), PAPI_ENOINIT);
    EXPECT_EQ(PAPI_library_init(PAPI_VERSION_NUMBER(6, 0, 0, 0)), PAPI_EINVAL);
    for (int round = 0; round < 2; ++round) {
        ASSERT_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
        EXPECT_EQ(PAPI_library_init(PAPI_VERSION_NUMBER(7, 0, 0, 0)), PAPI_EINVAL);
        EXPECT_EQ(PAPI_is_initialized(), PAPI_LOW_LEVEL_INITED);
        set = set_of({"task-clock"});
        EXPECT_EQ(PAPI_start(set), PAPI_OK);
        PAPI_shutdown();
        EXPECT_EQ(PAPI_is_initialized(), PAPI_NOT_INITED);
        EXPECT_EQ(PAPI_stop(set, nullptr), PAPI_ENOEVST);
    }
}

TEST_F(Papi, ASetRefusesWhatItsStateForbids) {
    int set = set_of({});
    EXPECT_EQ(PAPI_start(set), PAPI_ENOCMP);
    EXPECT_EQ(PAPI_set_multiplex(set), PAPI_ENOCMP);
    EXPECT_EQ(PAPI_create_eventset(&set), PAPI_EINVAL);

    std::array codes{code_of("task-clock"), code_of("page-faults"), code_of("perf::TASK-CLOCK")};
    EXPECT_EQ(PAPI_add_events(set, codes.data(), 3), 2);
    EXPECT_EQ(PAPI_add_event(set, codes[2]), PAPI_ECNFLCT);
    EXPECT_EQ(PAPI_stop(set, nullptr), PAPI_ENOTRUN);
    EXPECT_EQ(PAPI_set_multiplex(set), PAPI_OK);
    ASSERT_EQ(PAPI_start(set), PAPI_OK);
    int state = 0;
    EXPECT_EQ(PAPI_state(set, &state), PAPI_OK);
    EXPECT_EQ(state, PAPI_RUNNING | PAPI_MULTIPLEXING);
    EXPECT_EQ(PAPI_start(set), PAPI_EISRUN);
    EXPECT_EQ(PAPI_remove_event(set, codes[0]), PAPI_EISRUN);
    EXPECT_EQ(PAPI_cleanup_eventset(set), PAPI_EISRUN);
    EXPECT_EQ(PAPI_read(set, nullptr), PAPI_EINVAL);
    EXPECT_EQ(PAPI_stop(set, nullptr), PAPI_OK);

    EXPECT_EQ(PAPI_remove_named_event(set, "TASK-CLOCK"), PAPI_OK);
    int count = 3;
    EXPECT_EQ(PAPI_list_events(set, codes.data(), &count), PAPI_OK);
    EXPECT_EQ(count, 1);
    EXPECT_EQ(name_of(codes[0]), "page-faults");
    EXPECT_EQ(PAPI_destroy_eventset(&set), PAPI_EINVAL);
    EXPECT_EQ(PAPI_cleanup_eventset(set), PAPI_OK);
    EXPECT_EQ(PAPI_get_multiplex(set), 0);
    EXPECT_EQ(PAPI_destroy_eventset(&set), PAPI_OK);
    EXPECT_EQ(set, PAPI_NULL);
}

TEST_F(Papi, AThreadThatNeverRegisteredCountsFromZeroEachTime) {
    std::jthread{[] {
        const int set = set_of({"perf::PAGE-FAULTS"});
        for (int round = 0; round < 2; ++round) {
            long long faults = 0;
            ASSERT_EQ(PAPI_start(set), PAPI_OK);
            touch_pages();
            ASSERT_EQ(PAPI_stop(set, &faults), PAPI_OK);
            EXPECT_THAT(faults, about_a_fault_a_page);
        }
    }};
}

TEST_F(Papi, AStartThatFailedCanBeTriedAgain) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "UBSan needs a pipe to check an exception, and this uses up the descriptors";
#endif
    if (!has_kernel_counters()) GTEST_SKIP() << latest_error();
    const int set = set_of({"perf:::page-faults"});
    // Inherited events are opened at each start.
    PAPI_option_t option{.inherit{set, PAPI_INHERIT_ALL}};
    ASSERT_EQ(PAPI_set_opt(PAPI_INHERIT, &option), PAPI_OK);
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    // Two stay free, which is too few for four events.
    const std::array<int, 2> spare{dup(0), dup(0)};
    for (const char* name : {"minor-faults", "major-faults", "task-clock"})
        ASSERT_EQ(PAPI_add_named_event(set, name), PAPI_OK);
    for (const int descriptor : spare) close(descriptor);
    const rlimit few{static_cast<rlim_t>(spare[1] + 1), usual.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
    const int refused = PAPI_start(set);
    setrlimit(RLIMIT_NOFILE, &usual);

    std::array<long long, 4> values{};
    EXPECT_LT(refused, PAPI_OK);
    EXPECT_EQ(PAPI_read(set, values.data()), PAPI_ECLOST);
    ASSERT_EQ(PAPI_start(set), PAPI_OK);
    touch_pages();
    EXPECT_EQ(PAPI_stop(set, values.data()), PAPI_OK);
    EXPECT_THAT(values[0], about_a_fault_a_page);
}

TEST_F(Papi, InheritsAndAttaches) {
    if (!has_kernel_counters()) GTEST_SKIP() << latest_error();
    const int set = set_of({"perf::PAGE-FAULTS"});
    PAPI_option_t option{.inherit{set, PAPI_INHERIT_ALL}};
    ASSERT_EQ(PAPI_set_opt(PAPI_INHERIT, &option), PAPI_OK);
    long long faults = 0;
    ASSERT_EQ(PAPI_start(set), PAPI_OK);
    std::thread{touch_pages}.join();
    ASSERT_EQ(PAPI_stop(set, &faults), PAPI_OK);
    EXPECT_GE(faults, pages);

    const int attached = set_of({"perf::PAGE-FAULTS"});
    std::latch known{1};
    std::latch go{1};
    unsigned long id = 0;
    std::thread other{[&] {
        id = static_cast<unsigned long>(gettid());
        known.count_down();
        go.wait();
        touch_pages();
    }};
    known.wait();
    EXPECT_EQ(PAPI_attach(attached, id), PAPI_OK);
    EXPECT_EQ(PAPI_start(attached), PAPI_OK);
    go.count_down();
    other.join();
    EXPECT_EQ(PAPI_stop(attached, &faults), PAPI_OK);
    EXPECT_THAT(faults, about_a_fault_a_page);
    EXPECT_EQ(PAPI_detach(attached), PAPI_OK);
    EXPECT_EQ(PAPI_detach(attached), PAPI_EINVAL);
}

TEST_F(Papi, ContextSwitchesAreCountedWithoutPrivilege) {
    const auto count = [] {
        become_unprivileged();
        const int set = set_of({"perf::CONTEXT-SWITCHES"});
        long long switches = 0;
        PAPI_start(set);
        for (int nap = 0; nap < 10; ++nap) usleep(1000);
        _exit(PAPI_stop(set, &switches) == PAPI_OK && switches >= 10 ? 0 : 1);
    };
    EXPECT_EXIT(count(), testing::ExitedWithCode(0), "");
}

TEST_F(Papi, KeepsEachThreadsDataAndLocks) {
    EXPECT_EQ(PAPI_thread_id(), static_cast<unsigned long>(PAPI_EMISC));
    ASSERT_EQ(PAPI_thread_init([] { return static_cast<unsigned long>(gettid()); }), PAPI_OK);
    std::array<int, 3> data{};
    int total = 0;
    std::vector<std::jthread> threads;
    threads.reserve(data.size());
    for (int& own : data) {
        threads.emplace_back([&] {
            EXPECT_EQ(PAPI_set_thr_specific(PAPI_USR1_TLS, &own), PAPI_OK);
            for (int round = 0; round < 10'000; ++round) {
                PAPI_lock(PAPI_USR1_LOCK);
                ++total;
                PAPI_unlock(PAPI_USR1_LOCK);
            }
            void* found = nullptr;
            EXPECT_EQ(PAPI_get_thr_specific(PAPI_USR1_TLS, &found), PAPI_OK);
            EXPECT_EQ(found, &own);
        });
    }
    threads.clear();
    EXPECT_EQ(total, 30'000);
    EXPECT_EQ(PAPI_lock(PAPI_NUM_LOCK), PAPI_EINVAL);
    EXPECT_EQ(PAPI_unregister_thread(), PAPI_OK);
    std::array<void*, 3> found{};
    PAPI_all_thr_spec_t all{8, nullptr, found.data()};
    EXPECT_EQ(
        PAPI_get_thr_specific(PAPI_USR1_TLS | PAPI_TLS_ALL_THREADS, reinterpret_cast<void**>(&all)),
        PAPI_OK);
    EXPECT_EQ(all.num, 3);
    EXPECT_THAT(found, testing::UnorderedElementsAre(data.data(), &data[1], &data[2]));
}

TEST_F(Papi, DescribesTheProcess) {
    const PAPI_address_map_t& program = PAPI_get_executable_info()->address_info;
    EXPECT_STREQ(program.name, "papi_test");
    EXPECT_THAT(reinterpret_cast<void*>(touch_pages),
                AllOf(Ge(program.text_start), Le(program.text_end)));
    const PAPI_shlib_info_t& libraries = *PAPI_get_shared_lib_info();
    EXPECT_THAT(std::vector(libraries.map, libraries.map + libraries.count),
                testing::Contains(testing::Field(&PAPI_address_map_t::name,
                                                 testing::EndsWith("/libpapi.so.7.2"))));
    PAPI_dmem_info_t memory{};
    ASSERT_EQ(PAPI_get_dmem_info(&memory), PAPI_OK);
    EXPECT_THAT(memory.resident, AllOf(Ge(100), Le(memory.size)));
    EXPECT_EQ(PAPI_get_hardware_info()->totalcpus, sysconf(_SC_NPROCESSORS_ONLN));
    EXPECT_THAT(PAPI_get_component_info(0)->name, StartsWith("perf_event"));
    EXPECT_NEAR(static_cast<double>(PAPI_get_real_usec()) / 1e6, static_cast<double>(time(nullptr)),
                60);
}

TEST(Topology, SurvivesGapsInIdsAndAnyOrderOfCaches) {
    std::string root = testing::TempDir() + "topology-XXXXXX";
    ASSERT_NE(mkdtemp(root.data()), nullptr);
    const auto write = [&](const std::string& name, const std::string& text) {
        const std::filesystem::path path = root + "/cpu/" + name;
        create_directories(path.parent_path());
        std::ofstream{path} << text << '\n';
    };
    // Two sockets, numbered 0 and 3. Each has cores 0 and 9, and each core two threads.
    for (int cpu = 0; cpu < 8; ++cpu) {
        const std::string folder = "cpu" + std::to_string(cpu * 3) + "/topology/";
        write(folder + "core_id", cpu % 2 == 0 ? "0" : "9");
        write(folder + "physical_package_id", cpu % 4 < 2 ? "0" : "3");
        write(folder + "thread_siblings_list",
              std::to_string(cpu % 4 * 3) + ',' + std::to_string(cpu % 4 * 3 + 12));
    }
    write("cpu1/online", "0");
    const auto add_cache = [&](const std::string& index, const char* level, const char* type,
                               const char* size) {
        write("cpu0/cache/index" + index + "/level", level);
        write("cpu0/cache/index" + index + "/type", type);
        write("cpu0/cache/index" + index + "/size", size);
    };
    add_cache("0", "2", "Unified", "1024K");
    add_cache("10", "1", "Instruction", "32K");
    add_cache("3", "1", "Data", "48K");

    const core::Topology machine = core::read_topology(root);
    std::filesystem::remove_all(root);
    EXPECT_THAT(
        (std::array{machine.cpus, machine.cores, machine.threads_per_core, machine.sockets}),
        ElementsAre(8, 4, 2, 2));
    EXPECT_THAT(machine.caches, ElementsAre(core::Cache{1, core::Holds::data, 48 << 10},
                                            core::Cache{1, core::Holds::instructions, 32 << 10},
                                            core::Cache{2, core::Holds::both, 1 << 20}));
}

TEST(Regions, NestRecurAndOverlap) {
    core::RegionStack stack{{false, true}};
    const auto at = [](std::int64_t time) { return std::array{time, time}; };
    std::int64_t time = 0;
    for (const char* name : {"a", "b", "a"}) std::ranges::fill(stack.begin(name), ++time);
    EXPECT_TRUE(stack.note("b", at(10)));
    EXPECT_FALSE(stack.end("c", at(10)));

    const core::Visit overlapped = *stack.end("b", at(20));
    EXPECT_THAT(overlapped.values, ElementsAre(18, 20));
    EXPECT_THAT(overlapped.interim, ElementsAre(ElementsAre(8, 10)));
    EXPECT_EQ(stack.end("a", at(30))->parent, 1);
    stack.spoil();
    const core::Visit outer = *stack.end("a", at(40));
    EXPECT_THAT(outer.values, ElementsAre(39, 40));
    EXPECT_FALSE(outer.parent || outer.complete);
}

}  // namespace
}  // namespace tallis::test
