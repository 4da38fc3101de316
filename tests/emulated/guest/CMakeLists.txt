# The aarch64 build of Tallis and of the tests that the emulated machine runs.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
project(tallis_guest C CXX ASM)

# Only its headers are used, so the build machine's own package serves.
file(GLOB host_packages /usr/lib/*/cmake)
find_package(fmt REQUIRED HINTS ${host_packages})
set(TALLIS_WARNINGS_AS_ERRORS ON CACHE BOOL "")
add_subdirectory(../../.. tallis)
# The library is optimised as it is shipped. For the rest, that would only take time.
target_compile_options(tallis_command PRIVATE -O0)
target_compile_options(tallis_report PRIVATE -O0)
target_compile_options(tallis_control PRIVATE -O0)
target_compile_options(tallis_validate PRIVATE -O0)
add_compile_options(-O0)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(TALLIS_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${TALLIS_CCACHE})
endif()

set(gtest /usr/src/googletest)
add_library(guest_gtest STATIC ${gtest}/googletest/src/gtest-all.cc ${gtest}/googlemock/src/gmock-all.cc
                               ${gtest}/googlemock/src/gmock_main.cc)
target_include_directories(guest_gtest PRIVATE ${gtest}/googletest ${gtest}/googlemock
                           INTERFACE ${tallis_SOURCE_DIR}/tests)

set(tests ${tallis_SOURCE_DIR}/tests/hardware)
add_executable(hardware_test ${tests}/kernel_events_test.cpp ${tests}/papi_pmu_test.cpp
                             ${tests}/pmc_test.cpp ${tests}/pmu_test.cpp)
target_link_libraries(hardware_test PRIVATE tallis::tallis PAPI::PAPI guest_gtest)
add_executable(perf_source_test ${tests}/processor_table_test.cpp ${tests}/user_read_test.cpp)
target_link_libraries(perf_source_test PRIVATE tallis_pmc guest_gtest)
# Parsing GoogleTest's headers is most of each file's time.
set_target_properties(hardware_test perf_source_test PROPERTIES UNITY_BUILD ON)

add_executable(spin spin.S)
target_link_options(spin PRIVATE -nostdlib -static)

# Built against Debian's PAPI, as a user's program already is.
add_library(debian_papi INTERFACE)
set(debian_libraries ${DEBIAN_ROOT}/usr/lib/aarch64-linux-gnu)
target_include_directories(debian_papi SYSTEM INTERFACE ${DEBIAN_ROOT}/usr/include
                                                        ${DEBIAN_ROOT}/usr/include/aarch64-linux-gnu)
target_link_libraries(debian_papi INTERFACE ${debian_libraries}/libpapi.so)
target_link_options(debian_papi INTERFACE LINKER:-rpath-link,${debian_libraries})

add_executable(papi_read_cost papi_read_cost.c)
target_compile_options(papi_read_cost PRIVATE -O2)
target_link_libraries(papi_read_cost PRIVATE debian_papi)

add_executable(io_families ${tallis_SOURCE_DIR}/tests/io/programs/families.c)
target_compile_options(io_families PRIVATE -O1 -w)
target_link_libraries(io_families PRIVATE tallis::tallis)

add_custom_target(guest DEPENDS io_families papi_7_0 papi_read_cost hardware_test perf_source_test spin tallis_command)
