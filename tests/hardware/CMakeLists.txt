# tests/emulated runs these too, on a PMU, all but those that need RapidCheck or a shell.
tallis_add_test(hardware_test SOURCES kernel_events_test.cpp papi_pmu_test.cpp pmc_test.cpp
                                        pmu_test.cpp LIBRARIES tallis::tallis PAPI::PAPI)
tallis_add_test(
    perf_source_test
    SOURCES encoder_test.cpp fake_registers_test.cpp metrics_test.cpp processor_table_test.cpp
            properties_test.cpp user_read_test.cpp
    LIBRARIES tallis_pmc tallis_report)
