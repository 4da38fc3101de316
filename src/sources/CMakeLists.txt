find_package(nlohmann_json REQUIRED)

add_library(
    tallis_sources STATIC
    ../models/geometry_text.cpp
    appio/appio_session.cpp
    appio/appio_source.cpp
    appio/events.cpp
    appio/hooking.cpp
    appio/subscription.cpp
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
    perf/sample_log.cpp
    perf/sampler.cpp
    perf/sysfs_events.cpp
    perf/vendor_tables.cpp
    registry.cpp
    sde/exports.cpp
    sde/sde_session.cpp
    sde/sde_source.cpp
    system/device_components.cpp
    system/energy_components.cpp
    system/probe.cpp
    system/proc_components.cpp
    system/system_session.cpp
    system/system_source.cpp
    usage/attached_switches.cpp
    usage/usage_source.cpp)
target_link_libraries(tallis_sources PUBLIC tallis_core PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(tallis_sources PRIVATE tallis_io_hooks)
add_dependencies(tallis_sources tallis-io)
set_source_files_properties(
    appio/hooking.cpp
    PROPERTIES COMPILE_DEFINITIONS TALLIS_AUDITOR_FROM_MODULE="../${TALLIS_LIBEXEC_DIR}/tallis-io.so")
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
