tallis_add_test(validate_test SOURCES validate_test.cpp LIBRARIES tallis_validate)

if(TARGET tallis_translator AND NOT TALLIS_SANITIZE)
    tallis_add_pytest(validate.command validate test_command.py)
endif()
