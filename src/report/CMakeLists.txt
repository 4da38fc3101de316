find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(tallis_report STATIC json_string.cpp metric_groups.cpp metric_rows.cpp perf_formats.cpp
                                 summary.cpp table.cpp)
tallis_embed(tallis_report groups.inc data/groups/*.txt)
# Without fmt's shared library, the command needs no shared C++ runtime either.
target_link_libraries(tallis_report PUBLIC tallis_core fmt::fmt-header-only
                      PRIVATE nlohmann_json::nlohmann_json)
