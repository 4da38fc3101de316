#!/usr/bin/env bash
# Makes the emulated machine's kernel image and initial file system. Usage: build.sh FOLDER
set -euo pipefail

here=$(realpath "$(dirname "$0")")
folder=$(realpath -m "${1:?give a folder}")
rm -f "$folder/initrd"
for tool in aarch64-linux-gnu-g++ qemu-system-aarch64 cpio apt-get; do
    command -v "$tool" > /dev/null || {
        echo "Skipped: the emulated machine needs $tool"
        exit 77
    }
done

"$here/fetch_guest.sh" "$folder"
cmake -S "$here/guest" -B "$folder/build" -G Ninja -DDEBIAN_ROOT="$folder/root" > /dev/null
cmake --build "$folder/build" --target guest --parallel "${JOBS:-$(nproc)}"

files="$folder/files"
rm -rf "$files"
mkdir -p "$files"/{bin,lib,debian,dev,proc,sys,tmp}
cp "$folder/root/bin/busybox" "$files/bin"
cp -a "$folder"/root/usr/lib/aarch64-linux-gnu/libpfm.so* "$files/lib"
cp -a "$folder"/root/usr/lib/aarch64-linux-gnu/libpapi.so* "$files/debian"
cp -a "$folder"/build/tallis/lib/*.so* "$files/lib"
cp "$folder"/build/tallis/bin/tallis "$folder"/build/bin/* "$files/bin"
cp -a "$folder/build/tallis/libexec" "$files"
for library in ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libstdc++.so.6 libgcc_s.so.1; do
    cp "$(aarch64-linux-gnu-g++ -print-file-name=$library)" "$files/lib"
done
cp "$here/guest/init.sh" "$files/init"
cp "$here/guest/checks.sh" "$files"
(cd "$files" && find . | cpio --create --format newc --owner 0:0 --quiet) > "$folder/initrd"
