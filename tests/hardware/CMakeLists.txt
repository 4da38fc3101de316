tallis_add_test(hardware_test SOURCES kernel_events_test.cpp LIBRARIES tallis::tallis)
