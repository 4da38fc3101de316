# tests/emulated runs hardware_test too, and those of the others that need a PMU or an Arm libpfm4.
tallis_add_test(hardware_test SOURCES kernel_events_test.cpp papi_pmu_test.cpp pmc_test.cpp
                                        pmu_test.cpp LIBRARIES tallis::tallis PAPI::PAPI)
tallis_add_test(
    perf_source_test
    SOURCES encoder_test.cpp fake_registers_test.cpp metrics_test.cpp processor_table_test.cpp
            properties_test.cpp user_read_test.cpp
    LIBRARIES tallis_pmc tallis_report)

tallis_add_test(silent_pmu_test SOURCES silent_pmu_test.cpp LIBRARIES tallis_sources)
target_link_options(silent_pmu_test PRIVATE LINKER:--wrap=syscall)
