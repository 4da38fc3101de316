add_library(tallis_control STATIC address.cpp client.cpp job_counters.cpp messages.cpp server.cpp)
target_link_libraries(tallis_control PUBLIC tallis_core)
