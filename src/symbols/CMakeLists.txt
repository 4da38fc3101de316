# Only headers: libdw is loaded when it is needed. They are the same for every processor.
find_path(TALLIS_ELFUTILS_HEADERS elfutils/libdw.h PATHS /usr/include REQUIRED)
find_path(TALLIS_ROBIN_MAP_HEADERS tsl/robin_map.h PATHS /usr/include REQUIRED)

add_library(tallis_symbols STATIC code_map.cpp elf_object.cpp elfutils.cpp names.cpp reduce.cpp
                                  source_lines.cpp symbol_table.cpp)
target_link_libraries(tallis_symbols PUBLIC tallis_report PRIVATE ${CMAKE_DL_LIBS})
# /usr/include must stay behind a cross compiler's own headers.
set(headers ${TALLIS_ELFUTILS_HEADERS} ${TALLIS_ROBIN_MAP_HEADERS})
list(REMOVE_ITEM headers /usr/include)
target_include_directories(tallis_symbols SYSTEM PUBLIC ${headers})
