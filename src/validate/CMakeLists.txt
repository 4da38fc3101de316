add_library(tallis_validate STATIC bands.cpp cache_kernels.cpp kernels.cpp routines_aarch64.S
                                   routines_x86_64.S trial.cpp validation.cpp workspace.cpp)
target_link_libraries(tallis_validate PUBLIC tallis_sources)
