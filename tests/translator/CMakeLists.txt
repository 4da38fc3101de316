# The translator's pure parts are compiled again here, so that they also run under the sanitizers.
find_package(zydis CONFIG REQUIRED)

set(parts
    cache/block_table.cpp
    cache/marks.cpp
    cache/snapshot_store.cpp
    decode/accesses.cpp
    decode/decoder.cpp
    decode/shape_cache.cpp
    decode/weigh_arithmetic.cpp
    decode/weigh_control.cpp
    decode/weigh_memory.cpp
    emit/plan.cpp
    loader/elf_file.cpp
    loader/script_line.cpp
    platform/mapping.cpp
    platform/memory_map.cpp
    platform/shared_memory.cpp)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/src/translator/)
add_library(translator_parts OBJECT ${parts})
target_link_libraries(translator_parts PUBLIC tallis_options tallis_sanitizers Zydis::Zydis)
set_target_properties(translator_parts PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

tallis_add_test(translator_test SOURCES snapshot_test.cpp translator_test.cpp LIBRARIES translator_parts)
