tallis_add_test(io_test SOURCES appio_test.cpp export_test.cpp
                LIBRARIES tallis::tallis PAPI::PAPI PAPI::SDE)

add_library(fake_cuda MODULE programs/fake_cuda.c)
tallis_add_test(
    system_test
    SOURCES system_test.cpp ${PROJECT_SOURCE_DIR}/examples/source/load_source.cpp
            ${PROJECT_SOURCE_DIR}/src/papi/gpus.cpp
    LIBRARIES tallis_sources tallis_papi_headers
    DEPENDS fake_cuda)
target_compile_definitions(system_test PRIVATE FAKE_CUDA_DRIVER="$<TARGET_FILE:fake_cuda>")

if(NOT TARGET tallis_translator OR TALLIS_SANITIZE)
    return()
endif()
find_program(TALLIS_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME io.appio WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
         COMMAND ${TALLIS_PYTHON} -B -m pytest -q -p no:cacheprovider -rfEs --tb=short test_appio.py)
set_tests_properties(io.appio PROPERTIES LABELS io ENVIRONMENT TALLIS_BUILD_DIR=${PROJECT_BINARY_DIR})
