# The presets are compiled in, so the library opens no file to find them.
set(presets_file ${PROJECT_SOURCE_DIR}/data/presets.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets_file})
file(READ ${presets_file} presets)
file(CONFIGURE OUTPUT presets.inc CONTENT "R\"data(@presets@)data\"\n" @ONLY)

add_library(
    tallis_core STATIC
    catalogue.cpp
    description.cpp
    event_name.cpp
    event_set.cpp
    formula.cpp
    free_running_session.cpp
    method.cpp
    presets.cpp
    refusal.cpp
    regions.cpp
    tally.cpp
    text.cpp
    threads.cpp
    topology.cpp)
target_include_directories(tallis_core PUBLIC ${PROJECT_SOURCE_DIR}/include
                           PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(tallis_core PUBLIC TALLIS_VERSION="${PROJECT_VERSION}")
target_link_libraries(tallis_core PUBLIC tallis_options tallis_sanitizers)
