find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# The result file, which the libraries write too.
add_library(
    tallis_result STATIC
    file/check.cpp
    file/context.cpp
    file/journal.cpp
    file/read_json.cpp
    file/storage.cpp
    file/write_json.cpp
    json_string.cpp)
target_link_libraries(tallis_result PUBLIC tallis_core PRIVATE nlohmann_json::nlohmann_json)

add_library(
    tallis_report STATIC
    metric_groups.cpp
    metric_rows.cpp
    perf_formats.cpp
    summary.cpp
    table.cpp)
tallis_embed(tallis_report groups.inc data/groups/*.txt)
# Without fmt's shared library, the command needs no shared C++ runtime either.
target_link_libraries(tallis_report PUBLIC tallis_result fmt::fmt-header-only)
