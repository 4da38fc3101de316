find_package(CLI11 REQUIRED)

add_executable(tallis_command command.cpp doctor.cpp list.cpp main.cpp output.cpp stat.cpp)
target_link_libraries(tallis_command PRIVATE tallis_report tallis_sources CLI11::CLI11)
set_target_properties(tallis_command PROPERTIES OUTPUT_NAME tallis)
if(TARGET tallis-run)
    add_dependencies(tallis_command tallis-run)
endif()
tallis_ship(tallis_command ${TALLIS_BIN_DIR})
