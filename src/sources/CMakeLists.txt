add_library(
    tallis_sources STATIC
    exact/named_events.cpp
    perf/encoder.cpp
    perf/group.cpp
    perf/kernel.cpp
    perf/named_events.cpp
    perf/overflow.cpp
    perf/perf_session.cpp
    perf/perf_source.cpp
    perf/places.cpp
    perf/plan.cpp
    perf/pmu_probe.cpp
    perf/pmus.cpp
    registry.cpp
    usage/usage_source.cpp)
target_link_libraries(tallis_sources PUBLIC tallis_core)

if(TARGET tallis_translator)
    target_sources(
        tallis_sources
        PRIVATE exact/command_session.cpp
                exact/exact_source.cpp
                exact/region_session.cpp
                exact/vocabulary.cpp)
    target_link_libraries(tallis_sources PUBLIC tallis_translator)
else()
    target_sources(tallis_sources PRIVATE exact/without_translator.cpp)
endif()
