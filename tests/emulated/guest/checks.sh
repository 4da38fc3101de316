# shellcheck shell=dash
# The checks that run in the emulated machine. Any command that fails ends one.

# Here, nothing has a reason to skip but what is x86's alone.
run_tests() {
    "$1" --gtest_filter=-*WithoutAPmu* > log || { cat log && false; }
    cat log
    if grep -q SKIPPED log; then false; fi
}

library() { run_tests /bin/hardware_test; }
internals() { run_tests /bin/perf_source_test; }

# expect CONDITION STAT_ARGUMENTS...: the awk condition holds on each line of the CSV.
expect() {
    local condition="$1"
    shift
    echo "tallis stat $*"
    tallis stat -x, -o counts "$@"
    grep -v -e '^#' -e '^$' counts | tee lines
    awk -F, "!($condition) { bad = 1 } END { exit bad || NR == 0 }" lines
}

# shows PATTERN COMMAND...
shows() {
    local pattern="$1"
    shift
    "$@" > shown 2>&1
    cat shown
    grep -Eq "$pattern" shown
}

# shellcheck disable=SC2016 # the fields are awk's
command_line() {
    # The digits of the two lengths cost the same to parse.
    expect '$1 > 0' -e instructions spin 1000000
    local short
    short=$(cut -d, -f1 lines)
    expect "\$1 == $short + 8000000" -e instructions spin 9000000
    expect '$1 > 60e6 && $1 < 61e6' -e instructions sh -c 'spin 20000000 & spin 40000000; wait'
    shows '0.500 insn per cycle' tallis stat spin 1000000
    expect '$1 > 0 || $6 == 0.5 || $6 == 2' -M IPC spin 1000000

    local three='{r08,inst_retired,instructions}'
    expect '$1 > 594e6 && $1 < 606e6 && $5 < 51' -e "$three,$three,$three,$three" spin 600000000
    awk -F, 'NR % 3 != 1 && $1 != last { exit 1 } { last = $1 }' lines
    expect '$1 > 45e6 && $1 < 55e6' -e instructions -D 100 spin 100000000
    expect '$1 > 45e6 && $1 < 55e6' -e instructions --timeout 100 spin 900000000
    expect '$2 > 20e6 && $2 < 28e6 || NR > 4' -e instructions -I 50 spin 100000000
    awk -F, -v all=$((short + 99000000)) '{ sum += $2 } END { exit sum < all || sum > all + 50 }' lines

    spin 900000000 &
    expect '$1 > 45e6 && $1 < 55e6' -e instructions -p $! --timeout 100
    expect '$1 > 45e6 && $1 < 55e6' -e instructions -t $! sleep 0.1
    mkdir /sys/fs/cgroup/busy /sys/fs/cgroup/idle
    echo $! > /sys/fs/cgroup/busy/cgroup.procs
    expect '$4 == "busy" ? $1 > 45e6 : $1 == 0' -e instructions,instructions -G busy,idle sleep 0.1
    kill $!
    wait
    expect '$1 > 50e6 && $1 < 51e6' -e instructions -a spin 50000000
    expect '$1 == 7' -e syscalls:sys_enter_write dd if=/dev/zero of=/dev/null count=7 status=none

    mkdir tables
    echo '[{"EventName": "MY.WORK", "EventCode": "0x08"}]' > tables/core.json
    TALLIS_EVENT_TABLES=tables expect "\$1 == $short" -e my.work spin 1000000
    shows 'arm_n1::INST_RETIRED +measured' tallis list --native
    shows 'counted by the PMU' tallis doctor
    shows 'general +6 ' tallis pmc info
    shows '0x0000000087654321 +held' tallis pmc test
    shows 'mrs pmevcntr_el0 +[1-9]' tallis pmc cost
    shows 'cycle counter' tallis pmc read -e cycles,instructions
    shows 'arm_n1::INST_RETIRED' tallis pmc decode 0x80000008
}

# shellcheck disable=SC2016
two_cpus() {
    expect '$1 == "CPU1" ? $2 > 50e6 && $2 < 55e6 : $2 < 3e6' -e instructions -a -A taskset 2 spin 50000000
    test "$(wc -l < lines)" = 2
    expect '$1 < 3e6' -e instructions -C 0 taskset 2 spin 50000000
}

# holds JOB LEAST MOST: its one count is in that range.
holds() {
    tallis ctl "$1" read -x, | tee lines
    awk -F, -v least="$2" -v most="$3" '{ bad = $1 < least || $1 > most } END { exit bad || NR != 1 }' lines
}

# The job's shell spins for as long as each line on `orders` says. It is an orphan by then.
work() {
    echo "$1" > orders
    cat finished
}

# shellcheck disable=SC2016 # the variables are the inner shell's
control() {
    mkfifo orders finished end
    echo 'while read -r length < orders; do spin $length; : > finished; done' > worker
    tallis stat --name job --paused -x, -o counts -e instructions sh -c '(sh worker &); : < end' &
    tallis ctl job start --wait 5000
    work 10000000
    holds job 10e6 10.3e6
    tallis ctl job stop
    work 10000000
    holds job 10e6 10.3e6
    tallis ctl job set -e '{cycles,instructions}'
    tallis ctl job start
    work 20000000
    tallis ctl job read -x, | tee lines
    awk -F, '{ count[NR] = $1 } END { exit count[2] < 20e6 || count[2] > 20.3e6 || count[1] < 2 * count[2] - 2e4 }' lines
    shows 'job +0 .* counting +hardware +cycles,instructions' tallis ctl list
    tallis ctl job set -e instructions
    tallis ctl job start
    work 30000000
    : > end
    wait $!
    shows '^30[0-9]{6},,instructions' cat counts

    mkdir /sys/fs/cgroup/batch
    for target in '-G batch' '-C 0'; do
        # shellcheck disable=SC2086 # an option and its value
        tallis stat --name whole --paused -e cycles $target &
        tallis ctl whole set -e instructions --wait 5000
        spin 50000000
        tallis ctl whole start
        sh -c 'echo $$ > /sys/fs/cgroup/batch/cgroup.procs; exec spin 100000000'
        tallis ctl whole stop
        holds whole 100e6 130e6
        tallis ctl whole destroy
        wait $!
    done
    test -z "$(tallis ctl list)"
}

validate() {
    shows 'hardware +events: 4 passed, 0 failed' tallis validate -r 1
    grep -Eq 'instructions( +300,000,000){4} ' shown
    grep -q 'software  events: 2 passed' shown
}

# Here the machine's cycles are half of what the kernel must take.
wrong_cycles() {
    local status=0
    tallis validate -r 1 -e cycles > shown || status=$?
    cat shown
    test $status = 1
    grep -Eq 'cycles .* -49.9.* FAIL' shown
}

# Instructions are counted, not timed, so this gives the same figures on every run.
read_cost() {
    LD_LIBRARY_PATH=/debian papi_read_cost > theirs
    papi_read_cost > ours
    paste theirs ours | awk '{
        print "instructions in PAPI_read of two events: in user mode, in both modes"
        print "Debian:", $1, $2
        print "Tallis:", $3, $4
        exit !($3 > 0 && $3 < $1 && 2 * $4 <= $2)
    }'
}

# Twelve events take turns on six counters. The guest has no libdw, so a program is one function.
# shellcheck disable=SC2016
profiles() {
    tallis record -e instructions spin 400000000
    shows 'no names without libdw' tallis report
    tallis report -f csv --by functions | tee lines
    awk -F, '$2 == "[spin]" && $9 == "sampled" && $10 > 380e6 && $10 < 420e6 { found = 1 }
        END { exit !found }' lines

    local three='{r08,inst_retired,instructions}'
    tallis record --flat -F 100 -I 100 -e "$three,$three,$three,$three" spin 900000000
    tallis report -f csv --by timeline | awk -F, '$1 == "interval" && $2 < 1.5' | tee lines
    awk -F, '$9 !~ /scaled/ || $11 < 40e6 || $11 > 55e6 { bad = 1 } END { exit bad || NR < 120 }' lines
}

# The I/O hooks have stubs of their own on aarch64. The shell here is static.
# shellcheck disable=SC2016 # the fields are awk's
io() {
    shows '^formats READ_BYTES=25 WRITE_BYTES=54$' io_families READ_BYTES,WRITE_BYTES,READ_INTERRUPTED
    grep -q '^inline_code READ_BYTES=10000 WRITE_BYTES=10000$' shown
    grep -q '^interrupted WRITE_BYTES=4096 READ_INTERRUPTED=1$' shown
    expect '$1 == 36' -e RECV_BYTES tallis stat -e task-clock io_families RECV_CALLS
    expect '$1 == "<not counted>"' -e RECV_BYTES tallis stat -e task-clock true
}
