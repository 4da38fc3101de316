# How the project's own code is compiled: link `tallis_options` always, and `tallis_sanitizers`
# wherever the code can run under ASan.
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of the time to compile or lint a file goes to the standard headers, so files share them.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files at a time")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

find_program(TALLIS_CCACHE ccache)
if(TALLIS_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_C_COMPILER_LAUNCHER ${TALLIS_CCACHE})
    set(CMAKE_CXX_COMPILER_LAUNCHER ${TALLIS_CCACHE})
endif()

set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wimplicit-fallthrough)
set(cxx_warnings -Wold-style-cast -Wnon-virtual-dtor -Woverloaded-virtual)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees overlapping copies in ordinary std::string code.
    list(APPEND cxx_warnings -Wno-restrict)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # So that -Wconversion means in C++ what it means to GCC.
    list(APPEND cxx_warnings -Wno-sign-conversion)
endif()
if(TALLIS_WARNINGS_AS_ERRORS)
    list(APPEND warnings -Werror)
endif()

add_library(tallis_options INTERFACE)
target_compile_features(tallis_options INTERFACE cxx_std_20)
target_include_directories(tallis_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(
    tallis_options
    INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>"
              "$<$<COMPILE_LANGUAGE:CXX>:${cxx_warnings}>"
              # Designated initializers leave out the members that keep their defaults.
              $<$<COMPILE_LANGUAGE:C,CXX>:-Wno-missing-field-initializers>)

add_library(tallis_sanitizers INTERFACE)
if(TALLIS_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(tallis_sanitizers INTERFACE ${sanitizers} -fno-omit-frame-pointer)
    target_compile_definitions(tallis_sanitizers INTERFACE _GLIBCXX_ASSERTIONS)
    target_link_options(tallis_sanitizers INTERFACE ${sanitizers})
endif()
