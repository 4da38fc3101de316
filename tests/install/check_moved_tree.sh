#!/usr/bin/env bash
# Installs a build, moves the tree, and uses it as each kind of user would.
# Usage: check_moved_tree.sh SOURCE_FOLDER BUILD_FOLDER
set -euxo pipefail
source_folder=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cmake --install "$2" --prefix first
mv first moved
prefix=$scratch/moved

"$prefix/bin/tallis" stat -x, -e PAPI_TOT_INS -o counts -- true
grep -E '^[1-9][0-9]*,,PAPI_TOT_INS,' counts

# Every function of the C header is a gate, or exact events would count it.
objdump --dynamic-syms "$prefix/lib/libtallis.so" | awk '$4 == "tallis_gates" { print $NF }' | sort > gates
grep -oE '\btallis_[a-z_]+\(' "$prefix/include/tallis/tallis.h" | tr -d '(' | sort -u > declared
[[ -z $(comm -23 declared gates) ]]

read -ra flags <<< "$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs tallis)"
cc -std=c99 -Wall -Wextra -Wpedantic -Werror "$source_folder/examples/region.c" "${flags[@]}" -o from_c
./from_c | grep -E '^[1-9][0-9]* instructions'

read -ra flags <<< "$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs tallis-likwid)"
cc -std=c99 -Wall -Wextra -Wpedantic -Werror -x c - "${flags[@]}" -o marked <<< '#include <likwid.h>
int main(void) { LIKWID_MARKER_START("work"); LIKWID_MARKER_STOP("work"); return 0; }'
"$prefix/bin/tallis" stat --regions ./marked 2>&1 | grep ' work$'

cmake -S "$source_folder/examples" -B examples -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build examples --target example_region
examples/example_region | grep -E '^instructions [1-9]'

# The README shows the example that was just run.
awk '/^```$/ { shown = 0 } shown; /^```cpp$/ { shown = 1 }' "$source_folder/README.md" |
    diff - "$source_folder/examples/region.cpp"
