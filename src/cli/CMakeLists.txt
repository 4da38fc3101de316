find_package(CLI11 REQUIRED)

add_executable(
    tallis_command
    command.cpp
    completion.cpp
    counting.cpp
    ctl.cpp
    doctor.cpp
    list.cpp
    main.cpp
    manual.cpp
    named_job.cpp
    output.cpp
    peaks.cpp
    pmc.cpp
    rank.cpp
    record.cpp
    region_journals.cpp
    report.cpp
    roofline.cpp
    saving.cpp
    standard_streams.cpp
    stat.cpp
    stat_regions.cpp
    timeline.cpp
    validate.cpp)
# These loops must run at the machine's peak in every build.
set_source_files_properties(peaks.cpp PROPERTIES COMPILE_OPTIONS
                                                 "-O2;-ffp-contract=fast;-fno-sanitize=all")
target_link_libraries(tallis_command PRIVATE tallis_control tallis_pmc tallis_report tallis_sources
                                             tallis_symbols tallis_validate CLI11::CLI11)
if(NOT TALLIS_SANITIZE)
    # Loading and relocating the shared C++ runtime would be most of the command's start-up.
    target_link_options(tallis_command PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(tallis_command PROPERTIES OUTPUT_NAME tallis)
if(TARGET tallis-run)
    add_dependencies(tallis_command tallis-run)
endif()
tallis_ship(tallis_command ${TALLIS_BIN_DIR})
