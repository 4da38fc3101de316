cmake_minimum_required(VERSION 3.25)
project(user C)

find_package(tallis 0.1 REQUIRED)
add_executable(count_tallis count_tallis.c)
target_link_libraries(count_tallis PRIVATE tallis::tallis)

find_package(PAPI 7 REQUIRED)
add_executable(count_papi count_papi.c)
target_link_libraries(count_papi PRIVATE PAPI::PAPI)
