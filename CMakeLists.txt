cmake_minimum_required(VERSION 3.25)
project(
    tallis
    VERSION 0.1.0
    DESCRIPTION "Performance counters, with or without a PMU"
    LANGUAGES C CXX ASM)

option(TALLIS_BUILD_TESTS "Build the tests and the examples" OFF)
option(TALLIS_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TALLIS_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
option(TALLIS_SANITIZE "Build with ASan and UBSan, all but the translator" OFF)

include(cmake/layout.cmake)
include(cmake/options.cmake)
include(cmake/third_party.cmake)

add_subdirectory(src/io_hooks)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    add_subdirectory(src/translator)
endif()
add_subdirectory(src)
# Python cannot load a sanitized module, and the manual is written by running the command.
if(NOT TALLIS_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(python)
    add_subdirectory(packaging)
endif()

if(TALLIS_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(TALLIS_BUILD_BENCHMARKS)
    add_subdirectory(bench)
endif()
