add_library(
    tallis_pmc STATIC
    control_word.cpp
    cost.cpp
    exact_counter.cpp
    info.cpp
    live_counter.cpp
    model_registers.cpp
    patterns.cpp
    read.cpp
    report.cpp)
target_link_libraries(tallis_pmc PUBLIC tallis_sources)
