tallis_add_test(ranks_test SOURCES ranks_test.cpp LIBRARIES tallis_report)
tallis_add_pytest(mpi.files mpi test_files.py)
tallis_add_pytest(mpi.runs mpi test_runs.py)

# The tests build these under each MPI. Here they meet the project's warnings and its linter.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND AND NOT TALLIS_SANITIZE)
    add_library(mpi_programs OBJECT ${PROJECT_SOURCE_DIR}/examples/mpi/reduce.cpp programs/reducing.cpp)
    set_target_properties(mpi_programs PROPERTIES UNITY_BUILD OFF)
    target_link_libraries(mpi_programs PRIVATE tallis::tallis tallis_options MPI::MPI_CXX)
endif()

if(TARGET tallis_translator AND NOT TALLIS_SANITIZE)
    tallis_add_pytest(mpi.jobs mpi test_jobs.py)
    tallis_add_pytest(mpi.page mpi test_heat_map.py)
    # Ranks spin while they wait.
    set_tests_properties(mpi.jobs PROPERTIES PROCESSORS 2)
endif()
