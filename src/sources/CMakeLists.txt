find_package(nlohmann_json REQUIRED)

add_library(
    tallis_sources STATIC
    ../models/geometry_text.cpp
    exact/modelling.cpp
    exact/named_events.cpp
    perf/encoder.cpp
    perf/group.cpp
    perf/hook_events.cpp
    perf/kernel.cpp
    perf/libpfm.cpp
    perf/named_events.cpp
    perf/overflow.cpp
    perf/perf_session.cpp
    perf/perf_source.cpp
    perf/places.cpp
    perf/plan.cpp
    perf/pmu_probe.cpp
    perf/pmus.cpp
    perf/portable_events.cpp
    perf/processor.cpp
    perf/sysfs_events.cpp
    perf/vendor_tables.cpp
    registry.cpp
    usage/attached_switches.cpp
    usage/usage_source.cpp)
target_link_libraries(tallis_sources PUBLIC tallis_core PRIVATE nlohmann_json::nlohmann_json)
tallis_embed(tallis_sources processors.inc data/processors.txt)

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
