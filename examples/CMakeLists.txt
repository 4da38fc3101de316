# Builds alone against an installed Tallis, and as a part of Tallis's tests.
cmake_minimum_required(VERSION 3.25)
project(tallis_examples C CXX)

if(NOT TARGET tallis::tallis)
    find_package(tallis REQUIRED)
endif()

add_executable(example_region region.cpp)
add_executable(example_region_c region.c)
add_executable(example_overflow overflow.cpp)
add_executable(example_marked marked.cpp)
foreach(example example_region example_region_c example_overflow example_marked)
    target_link_libraries(${example} PRIVATE tallis::tallis)
endforeach()
