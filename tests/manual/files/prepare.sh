#!/usr/bin/env bash
# Installs the build, and makes the programs and files that the manual's examples name.
set -euo pipefail
make install PREFIX="$HOME/tallis" > /dev/null
read -ra tallis <<< "$(pkg-config --cflags --libs tallis)"
read -ra papi <<< "$(pkg-config --cflags --libs papi)"
c++ -std=c++20 -O1 -g "$SOURCE/examples/marked.cpp" -o solver "${tallis[@]}"
cc -g app.c -o app "${papi[@]}"
cp app app-built-for-papi
cp app old-binary
cp "$SOURCE/README.md" "$SOURCE/examples/mpi/uneven.c" .
cp README.md input
cp README.md big.tar
tallis record --stable -o base.json -- ./app input
tallis record -- ./solver
