// The file of user-defined events. exact_test.cpp counts some.
#include <rapidcheck.h>

#include "papi/fixture.hpp"

namespace tallis::test {
namespace {

using testing::AllOf, testing::HasSubstr;

TEST_F(Papi, UserEventsAreDescribedAndEnumerated) {
    EXPECT_EQ(define_events(
                  "EVENT,ALL,DERIVED_ADD,minor-faults,major-faults,LDESC,\"One, two\",SDESC,Both\n"
                  "EVENT,HALF,DERIVED_INFIX,N0/2,ALL,NOTE,'a note'\n"),
              "");
    const PAPI_event_info_t all = info_of(PAPI_UE_MASK);
    EXPECT_STREQ(all.symbol, "ALL");
    EXPECT_STREQ(all.long_descr, "One, two");
    EXPECT_STREQ(all.short_descr, "Both");
    EXPECT_STREQ(all.derived, "DERIVED_ADD");
    EXPECT_EQ(all.count, 2);
    EXPECT_THAT(codes_after_first(PAPI_UE_MASK, PAPI_ENUM_EVENTS),
                testing::ElementsAre(code_of("half")));
    EXPECT_STREQ(info_of(code_of("HALF")).postfix, "N0|N1|+|2|/|");
    EXPECT_STREQ(info_of(code_of("HALF")).note, "measured; a note");
}

TEST_F(Papi, AUserEventsFileMayBeUntidy) {
    EXPECT_EQ(
        define_events(
            "\xEF\xBB\xBF# it's a comment\r\n\r\n,,,\r\n"
            " event , \"SUM\" , derived_postfix , n0 | N1 | + , Minor-Faults ,MAJOR_FAULTS,,\r\n"
            "# an old line end\rEVENT,LAST,NOT_DERIVED,SUM"),
        "");
    EXPECT_STREQ(info_of(code_of("LAST")).derived, "DERIVED_ADD");
}

TEST_F(Papi, UserEventsForAnotherProcessorAreLeftOut) {
    EXPECT_EQ(define_events("CPU,power9\nEVENT,A,NOT_DERIVED,PM_RUN_CYC\n"
                            "CPU,power9\nCPU,perf\nEVENT,B,NOT_DERIVED,task-clock\n"),
              "");
    EXPECT_EQ(PAPI_query_named_event("A"), PAPI_ENOEVNT);
    EXPECT_EQ(PAPI_query_named_event("B"), PAPI_OK);
}

TEST_F(Papi, ABadUserEventIsNamedAndTheRestAreKept) {
    const std::string errors = define_events(
        "EVENT,A,DERIVED_ADD,task-clock,NO_SUCH_TERM\nEVENT,B,DERIVED_POSTFIX,N0|N1|+,task-clock\n"
        "EVENT,C,DERIVED_MUL,task-clock\nEVNT,D\nEVENT,GOOD,NOT_DERIVED,task-clock\n");
    EXPECT_THAT(errors,
                AllOf(HasSubstr(":1: unknown event 'NO_SUCH_TERM'"), HasSubstr(":2: 'N1' is none"),
                      HasSubstr(":3: 'DERIVED_MUL'"), HasSubstr(":4: 'EVNT'")));
    EXPECT_EQ(PAPI_query_named_event("A"), PAPI_ENOEVNT);
    EXPECT_EQ(PAPI_query_named_event("GOOD"), PAPI_OK);
}

TEST_F(Papi, UserEventsCannotGrowWithoutBound) {
    std::string doubling = "EVENT,E,NOT_DERIVED,task-clock\n";
    for (int round = 0; round < 100; ++round) doubling += "EVENT,E,DERIVED_ADD,E,E\n";
    EXPECT_THAT(define_events(doubling),
                AllOf(HasSubstr("too large"), HasSubstr("the rest was not read")));
    EXPECT_THAT(define_events(std::string(100'000, 'x')), HasSubstr("over 65536 bytes"));
}

TEST_F(Papi, AnyUserEventIsRefusedOrCanBeDescribed) {
    const auto piece =
        rc::gen::element<std::string>("N0", "N1", "N9", "2", "0.5", ".", "|", "+", "-", "*", "/",
                                      "(", ")", ",", "\"", " ", "LDESC", "\xff");
    EXPECT_TRUE(rc::check([&] {
        PAPI_shutdown();
        PAPI_library_init(PAPI_VER_CURRENT);
        std::string line = *rc::gen::element("EVENT,X,DERIVED_INFIX,", "EVENT,X,DERIVED_POSTFIX,");
        for (const std::string& next :
             *rc::gen::scale(0.08, rc::gen::container<std::vector<std::string>>(piece)))
            line += next;
        const bool accepted = define_events(line + ",task-clock,page-faults").empty();
        PAPI_event_info_t info;
        RC_ASSERT((PAPI_get_event_info(PAPI_UE_MASK, &info) == PAPI_OK) == accepted);
    }));
}

}  // namespace
}  // namespace tallis::test
