// data/processors.txt: its codes against libpfm4 with each PMU forced, and its formulas.
#include <gtest/gtest.h>

#include <sstream>

#include "core/formula.hpp"
#include "sources/perf/libpfm.hpp"
#include "sources/perf/named_events.hpp"
#include "sources/perf/portable_events.hpp"

namespace tallis::sources::perf {
namespace {

// libpfm4 has only the tables of the architecture that it was built for.
#if defined(__aarch64__)
constexpr bool on_arm = true;
#else
constexpr bool on_arm = false;
#endif

[[noreturn]] void compare_with_libpfm(const ProcessorFamily& family, const std::string& pmu) {
    setenv("LIBPFM_FORCE_PMU", pmu.c_str(), 1);
    int mismatches = family.codes.empty() ? 1 : 0;
    for (const NativeCode& code : family.codes) {
        std::ostringstream found;
        try {
            const auto event = find_in_libpfm(pmu + "::" + std::string{code.name});
            // Without the bits that the kernel sets itself.
            const std::uint64_t config =
                event ? event->part.configs[0] & ~std::uint64_t{0x530000} : 0;
            if (event && config == raw_event(code.raw).value().code.config) continue;
            found << std::hex << config;
        } catch (const Error& error) {
            found << error.what();
        }
        std::cerr << pmu << ' ' << code.name << " is " << found.str() << ", not " << code.raw
                  << '\n';
        ++mismatches;
    }
    _exit(mismatches);
}

TEST(ProcessorTable, EveryCodeIsLibpfms) {
    // libpfm4 chooses its PMU once, so each needs a new process.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    for (const ProcessorFamily& family : processor_families()) {
        if (family.libpfm_pmus.starts_with("arm") != on_arm) continue;
        std::istringstream pmus{std::string{family.libpfm_pmus}};
        for (std::string pmu; pmus >> pmu;)
            EXPECT_EXIT(compare_with_libpfm(family, pmu), testing::ExitedWithCode(0), "");
    }
}

void expect_resolves(const ProcessorFamily& family, const std::string& formula, int depth) {
    ASSERT_LT(depth, 5) << formula;
    for (const std::string_view term : core::parse_formula(formula).terms) {
        const auto is_term = [&](const NativeCode& code) { return code.raw == term; };
        if (family.formulas.contains(term)) {
            expect_resolves(family, family.formulas.at(term), depth + 1);
        } else if (term != "cycles" && term != "branches") {
            EXPECT_TRUE(std::ranges::any_of(family.codes, is_term)) << family.name << ' ' << term;
        }
    }
}

TEST(ProcessorTable, EveryFormulaEndsInCheckedCodesOrGenericEvents) {
    std::set<std::string, std::less<>> events{"branches", "branch-misses"};
    for (const core::NativeEvent& event : portable_events()) events.insert(event.name);
    for (const ProcessorFamily& family : processor_families()) {
        for (const auto& [event, formula] : family.formulas) {
            EXPECT_TRUE(events.contains(event)) << event;
            expect_resolves(family, formula, 0);
        }
    }
}

TEST(ProcessorTable, ProcessorsFindTheirFamilies) {
    for (const auto& [identity, family] : {std::pair{"GenuineIntel-6-55-7", "skylake"},
                                           {"GenuineIntel-6-6A-6", "icelake"},
                                           {"GenuineIntel-6-8F-8", "sapphire"},
                                           {"GenuineIntel-6-5-5", ""},
                                           {"AuthenticAMD-23-1-2", ""},
                                           {"AuthenticAMD-23-31-0", "zen2"},
                                           {"AuthenticAMD-25-1-1", "zen3"},
                                           {"AuthenticAMD-25-11-1", "zen4"},
                                           {"AuthenticAMD-25-21-0", "zen3"},
                                           {"AuthenticAMD-26-2-1", "zen5"},
                                           {"0x00000000410fd400", "neoverse"}})
        EXPECT_EQ(family_of(identity).name, family) << identity;
}

}  // namespace
}  // namespace tallis::sources::perf
