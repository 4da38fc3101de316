#!/usr/bin/env bash
# Boots the emulated machine and runs a check of guest/checks.sh, or any command, in it.
# Usage: boot.sh FOLDER COMMAND...
set -euo pipefail

folder=${1:?give the folder that build.sh made}
shift
[[ -f $folder/initrd ]] || {
    echo "Skipped: the emulated machine was not built"
    exit 77
}

# With two CPUs, QEMU's counts run a few percent high.
cpus=1
[[ $1 == two_cpus ]] && cpus=2
settings="sysctl.kernel.perf_user_access=1 sysctl.kernel.perf_event_paranoid=2"
# Each instruction takes two cycles, so a mix-up of the two events shows.
cycle_bits=1
[[ $1 == wrong_cycles ]] && cycle_bits=0
timeout 250 qemu-system-aarch64 -accel tcg -M virt -cpu neoverse-n1 -icount shift=$cycle_bits,sleep=off \
    -smp $cpus -m 384 -nodefaults -nic none -display none -serial stdio -no-reboot \
    -kernel "$folder/Image" -initrd "$folder/initrd" \
    -append "console=ttyAMA0 quiet panic=-1 cryptomgr.notests $settings -- $(printf %s "$*" | od -An -v -tx1 | tr -d ' \n')" \
    < /dev/null | tr -d '\r' | awk '{ print } /^guest status 0$/ { passed = 1 } END { exit !passed }'
