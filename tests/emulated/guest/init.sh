#!/bin/busybox sh
# shellcheck shell=dash
# The emulated machine's first process. Its argument is a command, in hexadecimal.
/bin/busybox --install -s /bin
export PATH=/bin TALLIS_TEST_EMULATED=1 GTEST_COLOR=no
mount -t devtmpfs none /dev
mount -t proc none /proc
mount -t sysfs none /sys
mount -t cgroup2 none /sys/fs/cgroup
# The kernel gives cgroups their perf_event state only once some controller is on.
echo +pids > /sys/fs/cgroup/cgroup.subtree_control
mount -t tracefs none /sys/kernel/tracing
chmod 755 /
chmod 1777 /tmp
cd /tmp && sh -ec ". /checks.sh; $(echo "$1" | xxd -r -p)"
echo "guest status $?"
poweroff -f
