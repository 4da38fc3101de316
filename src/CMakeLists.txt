set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_subdirectory(core)
add_subdirectory(sources)
add_subdirectory(api)
add_subdirectory(report)
add_subdirectory(cli)
