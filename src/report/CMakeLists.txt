find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(TALLIS_RAPIDJSON rapidjson/document.h REQUIRED DOC "RapidJSON's headers")

# The result file, which the libraries write too.
add_library(
    tallis_result STATIC
    file/check.cpp
    file/context.cpp
    file/journal.cpp
    file/launcher.cpp
    file/read_json.cpp
    file/source_text.cpp
    file/storage.cpp
    file/write_json.cpp
    json_string.cpp)
target_link_libraries(tallis_result PUBLIC tallis_core PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(tallis_result SYSTEM PRIVATE ${TALLIS_RAPIDJSON})

add_library(
    tallis_report STATIC
    aligned.cpp
    compare/comparison.cpp
    compare/comparison_text.cpp
    compare/limits.cpp
    estimate.cpp
    metric_groups.cpp
    metric_rows.cpp
    perf_formats.cpp
    ranks/file_names.cpp
    ranks/job_files.cpp
    ranks/merger.cpp
    ranks/open_job.cpp
    ranks/profile_sum.cpp
    ranks/spread.cpp
    summary.cpp
    table.cpp
    text.cpp
    views/bencher_view.cpp
    views/callgrind_view.cpp
    views/csv_view.cpp
    views/html_view.cpp
    views/labels.cpp
    views/perfetto_view.cpp
    views/rank_page.cpp
    views/rank_tables.cpp
    views/source_view.cpp
    views/stacks.cpp
    views/sums.cpp
    views/table_view.cpp)
tallis_embed(tallis_report groups.inc data/groups/*.txt)
find_file(TALLIS_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, as Debian's libjs-chart.js has it")
tallis_embed(tallis_report chart_js.inc ${TALLIS_CHART_JS})
tallis_embed(tallis_report chart_licence.inc src/report/page/chart.js.licence)
foreach(kind html css js)
    tallis_embed(tallis_report page_${kind}.inc src/report/page/*.${kind})
endforeach()
set_source_files_properties(views/html_view.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
# Without fmt's shared library, the command needs no shared C++ runtime either.
target_link_libraries(tallis_report PUBLIC tallis_result fmt::fmt-header-only)
