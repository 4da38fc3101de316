add_library(
    tallis_core STATIC
    catalogue.cpp
    descendants.cpp
    description.cpp
    event_name.cpp
    event_set.cpp
    formula.cpp
    free_running_session.cpp
    method.cpp
    own_io.cpp
    presets.cpp
    refusal.cpp
    regions.cpp
    tally.cpp
    tally_profile.cpp
    territory.cpp
    text.cpp
    threads.cpp
    topology.cpp)
target_include_directories(tallis_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
tallis_embed(tallis_core presets.inc data/presets.txt)
target_compile_definitions(tallis_core PUBLIC TALLIS_VERSION="${PROJECT_VERSION}")
target_link_libraries(tallis_core PUBLIC tallis_options tallis_sanitizers)
# These keep or use a process's state, so libpapi must not get a copy with what it takes from here.
set_source_files_properties(event_set.cpp own_io.cpp territory.cpp threads.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
