find_package(nlohmann_json REQUIRED)
tallis_add_test(cli_test SOURCES cli_test.cpp shell.cpp targets_test.cpp LIBRARIES nlohmann_json::nlohmann_json
                DEPENDS tallis_command)
