# The programs that the Python tests of this folder run. README.md says what each kind proves.
if(TALLIS_SANITIZE OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    return()
endif()

set(CMAKE_UNITY_BUILD OFF)
find_package(Zydis REQUIRED CONFIG)
find_program(TALLIS_PYTHON python3 HINTS /usr/bin REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_SHARED_MODULE_PREFIX "")
add_custom_target(exact_programs)
add_dependencies(exact_programs tallis_command)

# The cases are GNU C, and their handlers have the parameters that the system dictates.
add_library(exact_options INTERFACE)
target_link_libraries(exact_options INTERFACE Threads::Threads m)
target_compile_options(
    exact_options INTERFACE -O1 "$<$<COMPILE_LANGUAGE:C>:-Wno-pedantic;-Wno-unused-parameter>")
target_compile_definitions(exact_options INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

# exact_program(NAME EXECUTABLE|MODULE|OBJECT SOURCES file... [COMPILE flag...] [LINK item...])
function(exact_program name kind)
    cmake_parse_arguments(PARSE_ARGV 2 program "" "" "SOURCES;COMPILE;LINK")
    if(kind STREQUAL EXECUTABLE)
        add_executable(exact_${name} ${program_SOURCES})
    else()
        add_library(exact_${name} ${kind} ${program_SOURCES})
    endif()
    set_target_properties(exact_${name} PROPERTIES OUTPUT_NAME ${name})
    target_compile_options(exact_${name} PRIVATE ${program_COMPILE})
    target_link_libraries(exact_${name} PRIVATE tallis_options exact_options ${program_LINK})
    add_dependencies(exact_programs exact_${name})
endfunction()

exact_program(oracle EXECUTABLE LINK Zydis::Zydis
              SOURCES oracle/main.cpp oracle/classify.cpp oracle/instruction.cpp
                      oracle/stepper.cpp oracle/tracee.cpp)
exact_program(forbid_new_code EXECUTABLE SOURCES programs/forbid_new_code.c)
exact_program(reused EXECUTABLE SOURCES programs/reused.c)
exact_program(reused_not_pie EXECUTABLE SOURCES programs/reused.c COMPILE -fno-pie LINK -no-pie)

exact_program(case_runner OBJECT SOURCES cases/case.c cases/generated_code.c)
exact_program(case_bodies OBJECT COMPILE $<$<COMPILE_LANGUAGE:CXX>:-fnon-call-exceptions>
              SOURCES cases/code_changes.c cases/faults.c cases/identity.c cases/interruptions.c
                      cases/limits.c cases/processes.c cases/segments.c cases/signals.c
                      cases/threads.c cases/unwinding.cpp)
exact_program(plugin_loader OBJECT SOURCES cases/plugin_loader.c)
foreach(version 1 2)
    exact_program(plugin_${version} MODULE SOURCES cases/plugin.c COMPILE -DVERSION=${version})
endforeach()
set(cases exact_case_runner exact_case_bodies)
exact_program(cases EXECUTABLE SOURCES cases/plugins.c LINK ${cases} exact_plugin_loader)
exact_program(cases_not_pie EXECUTABLE SOURCES cases/plugins.c
              LINK ${cases} exact_plugin_loader -no-pie)
exact_program(cases_static EXECUTABLE LINK ${cases} -static)

exact_program(wrap_in_region MODULE SOURCES regions/wrap_in_region.c LINK tallis::tallis -Wl,-z,now)
exact_program(region_runner OBJECT SOURCES regions/region.c LINK tallis::tallis)
set(regions exact_case_runner exact_region_runner tallis::tallis)
exact_program(regions EXECUTABLE COMPILE -fopenmp LINK ${regions} exact_plugin_loader -fopenmp
              SOURCES regions/changes.c regions/models.c regions/overflow.c regions/races.c regions/scopes.c
                      regions/sets.c)

function(exact_linkage name compile link)
    exact_program(linkage_${name} EXECUTABLE SOURCES regions/linkage.c COMPILE ${compile}
                  LINK ${regions} ${link})
endfunction()
exact_linkage(lazy "" -Wl,-z,lazy)
exact_linkage(now "" -Wl,-z,now)
exact_linkage(no_plt "-fno-plt;-DNO_PLT" "")
exact_linkage(ibt_plt -fcf-protection -Wl,-z,lazy,-z,ibtplt)
exact_linkage(not_pie -fno-pie "-no-pie;-Wl,-z,lazy")

function(exact_test name module selection labels)
    add_test(NAME exact.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
             COMMAND ${TALLIS_PYTHON} -B -m pytest -q -m ${selection} test_${module}.py)
    set_tests_properties(exact.${name} PROPERTIES LABELS "${labels}"
                         ENVIRONMENT EXACT_BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()

set(with_slow_tests fixed_paths outside_suites random_programs real_programs reuse transparency)
foreach(module commands conventions models other_tools regions ${with_slow_tests})
    exact_test(${module} ${module} "not slow" exact)
endforeach()
foreach(module ${with_slow_tests})
    exact_test(${module}.slow ${module} slow "exact;slow")
    set_tests_properties(exact.${module}.slow PROPERTIES TIMEOUT 7200 COST 500)
endforeach()
