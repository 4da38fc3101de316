# This code calls nothing outside itself, and leaves the vector registers to the arguments that pass
# through it. So it is optimised and left uninstrumented in every build.
add_library(tallis_io_options INTERFACE)
target_compile_options(
    tallis_io_options
    INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-O2 -fno-builtin -fno-exceptions
              -fno-stack-protector -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS -fvisibility=hidden
              -fasynchronous-unwind-tables>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    target_compile_options(tallis_io_options INTERFACE -mno-sse -mno-mmx)
else()
    target_compile_options(tallis_io_options INTERFACE -mgeneral-regs-only -mno-outline-atomics)
endif()
target_link_libraries(tallis_io_options INTERFACE tallis_options)

add_library(
    tallis_io_hooks STATIC
    descriptor_calls.cpp
    dispatch.cpp
    handover.cpp
    install.cpp
    meter.cpp
    module.cpp
    prospect.cpp
    stream_calls.cpp
    stream_position.cpp
    stubs.S)
set_target_properties(tallis_io_hooks PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tallis_io_hooks PRIVATE tallis_io_options)

add_library(tallis-io MODULE auditor.cpp)
target_link_libraries(tallis-io PRIVATE tallis_io_hooks tallis_io_options gcc)
target_link_options(tallis-io PRIVATE -nostdlib LINKER:-z,defs,-z,now,--exclude-libs,ALL)
set_target_properties(tallis-io PROPERTIES PREFIX "")
tallis_ship(tallis-io ${TALLIS_LIBEXEC_DIR})
set_target_properties(tallis-io PROPERTIES INSTALL_RPATH "")
