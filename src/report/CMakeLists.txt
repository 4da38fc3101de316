find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(tallis_report STATIC json_string.cpp perf_formats.cpp summary.cpp table.cpp)
target_link_libraries(tallis_report PUBLIC tallis_core fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
