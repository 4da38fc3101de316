tallis_add_test(core_test SOURCES syntax_test.cpp event_set_test.cpp report_test.cpp
                territory_test.cpp
                LIBRARIES tallis_sources tallis_report)
tallis_add_test(api_test SOURCES api_test.cpp allocation_count.cpp LIBRARIES tallis::tallis)

if(TARGET tallis_translator)
    tallis_add_test(exact_api_test SOURCES exact_api_test.cpp LIBRARIES tallis::tallis
                    LABELS unsanitized)
endif()
