#!/usr/bin/env bash
# Builds and runs the two programs here, with CMake and with pkg-config.
set -euxo pipefail

cmake -S . -B by-cmake -G Ninja
cmake --build by-cmake
make count_papi count_tallis
for program in {by-cmake,.}/count_{papi,tallis}; do "$program"; done
