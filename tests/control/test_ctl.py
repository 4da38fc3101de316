"""`tallis stat --name` and `tallis ctl`. tests/emulated has the PMU, cgroups and whole CPUs."""
import json
import os
import random
import signal
import socket
import subprocess

import pytest

from conftest import (PIPED_JOB, TALLIS, Job, Name, Piped, require, state_of, tallis, values_in,
                      wait_until)

START = b"tallis-control 1\0002\0000\0\0"
NOBODY = 65534


class Counted:
    """An event, what one run of the workload adds to it, and how to start a job to take it."""

    def __init__(self, event, amount, *options):
        self.event, self.amount, self.options = event, amount, options

    def runs_in(self, job):
        runs = job.read()[self.event] / self.amount
        assert runs == pytest.approx(round(runs), abs=0.1)
        return round(runs)


FAULTS = Counted("perf:::page-faults", 1000, "-e", "duration_time")
STORES = Counted("stores", 1_000_000, "--method", "exact", "-e", "branches")


@pytest.fixture(params=[FAULTS, STORES], ids=["kernel", "exact"])
def counted(request):
    require(request.param.event, *request.param.options[:-2])
    return request.param


def connect(job):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(30)
    connection.connect(f"\0tallis/{os.geteuid()}/{job.name}")
    return connection


def test_start_and_stop_do_not_reset_and_reads_do_not_disturb(start, counted):
    job = start(Job, "--paused", *counted.options[:-1], counted.event)
    job.do("w")
    assert job.read() == {counted.event: 0}
    for action, runs in [("start", 1), ("start", 2), ("stop", 2), ("stop", 2), ("start", 3),
                         ("reset", 1), ("stop", 1), ("reset", 0), ("start", 1), ("stop", 1)]:
        job.ctl(action)
        job.do("w")
        assert counted.runs_in(job) == runs, action
        assert job.read() == job.read()
    assert job.read() == values_in(job.finish())


def test_without_paused_it_counts_from_the_first_instruction(start):
    require("instructions", "--method", "exact")
    counts = [tallis("stat", "-j", "--stable", "-e", "instructions", *options, "true").stderr
              for options in ([], ["--name", Name().name])]
    assert values_in(counts[0]) == values_in(counts[1])


def test_new_events_cover_threads_children_and_orphans_that_already_run(start, counted):
    job = start(Job, *counted.options)
    job.do("fwtco")
    job.ctl("set", "-e", counted.event)
    job.do("w")
    assert job.read() == {counted.event: 0}
    job.ctl("start")
    for runs, worker in enumerate("wtco", 1):
        job.do(worker)
        assert counted.runs_in(job) == runs, worker
    job.finish()


def test_new_events_cover_what_starts_while_they_are_stopped(start, counted):
    job = start(Job, *counted.options)
    job.ctl("set", "-e", counted.event)
    job.do("ftco")
    job.ctl("start")
    job.do("tco")
    assert counted.runs_in(job) == 3


def test_a_thread_that_makes_no_system_call_takes_on_new_events(start):
    require("instructions", "--method", "exact")
    job = start(Job, "--method", "exact", "-e", "instructions")
    job.do("s")
    wait_until(lambda: job.read()["instructions"] > 5e6)
    job.ctl("set", "-e", "stores,branches")
    job.ctl("start")
    wait_until(lambda: job.read()["stores"] > 1e6)
    job.ctl("stop")
    counts = job.read()
    assert counts["stores"] == pytest.approx(counts["branches"], abs=1)


def test_a_job_can_be_programmed_while_it_is_suspended(start):
    require("instructions", "--method", "exact")
    job = start(Job, "--method", "exact", "-e", "instructions")
    job.do("s")
    wait_until(lambda: job.read()["instructions"] > 5e6)
    os.kill(job.pid, signal.SIGSTOP)
    threads = os.listdir(f"/proc/{job.pid}/task")
    wait_until(lambda: all(state_of(thread) == "T" for thread in threads))
    job.ctl("set", "-e", "stores")
    os.kill(job.pid, signal.SIGCONT)
    job.ctl("start")
    wait_until(lambda: job.read()["stores"] > 1e6)


def test_the_models_need_their_switch_and_take_the_jobs_caches(start):
    require("instructions", "--method", "exact")
    job = start(Job, "--method", "exact", "-e", "instructions", "--caches", "l2=1M:8")
    job.do("f")
    assert "--model" in job.ctl("set", "-e", "l2-misses", status=125).stderr
    job.ctl("set", "--model", "-e", "l2-misses")
    job.ctl("start")
    job.do("wtco")
    row = json.loads(job.ctl("read", "-j").stdout)
    assert row["origin"] == "modelled"
    # It holds 16,384 of the 64,000 lines among which each store falls at random.
    assert float(row["counter-value"]) == pytest.approx(4e6 * (1 - 16384 / 64000), rel=0.01)


def test_the_times_of_a_translated_job_stay_perturbed(start):
    require("instructions", "--method", "exact")
    job = start(Job, "--method", "exact", "-e", "instructions")
    job.ctl("set", "-e", "duration_time")
    job.ctl("start")
    assert json.loads(job.ctl("read", "-j").stdout)["perturbed"]


def test_a_job_that_keeps_forking_takes_new_events():
    require(FAULTS.event)
    script = f"""(while [ ! -e $0 ]; do /bin/true; done) & trap 'kill $!' EXIT
                 for i in 1 2 3 4 5; do {TALLIS} ctl $0 set -e {FAULTS.event}; done"""
    name = Name().name
    tallis("stat", "--name", name, "-e", "duration_time", "sh", "-ec", script, name)


def test_children_that_tallis_inherited_are_no_part_of_the_job(start):
    require(FAULTS.event)
    job = Name()
    script = f"""(while :; do /bin/true; sleep 0.01; done) > /dev/null 2>&1 &
                 exec {TALLIS} stat --name {job.name} -e duration_time {PIPED_JOB}"""
    piped = start(Piped, ["sh", "-c", script])
    job.ctl("set", "-e", FAULTS.event)
    job.ctl("start")
    piped.do("w" * 20)
    assert job.read()[FAULTS.event] == pytest.approx(20_000, abs=20)


def test_a_running_process_is_counted_with_its_children_until_destroy(start):
    require(FAULTS.event)
    target = start(Piped, [PIPED_JOB])
    target.do("ftc")
    job = Name()
    with subprocess.Popen([TALLIS, "stat", "-j", "--name", job.name, "-e", FAULTS.event, "--paused",
                           "-p", str(target.pid), "--timeout", "60000"], stderr=subprocess.PIPE,
                          text=True) as stat:
        job.ctl("start", "--wait", 30000)
        target.do("wtc")
        assert FAULTS.runs_in(job) == 3
        job.ctl("set", "-e", FAULTS.event)
        job.ctl("start")
        target.do("tc")
        assert FAULTS.runs_in(job) == 2
        last = job.read()
        job.ctl("destroy")
        assert values_in(stat.communicate(timeout=30)[1]) == last
    target.finish()


def test_a_refused_set_changes_nothing(start):
    job = start(Job, "-e", "duration_time")
    for events, words in [("no-such-event", "unknown event"), (" ,", "empty"),
                          ("load-bytes", "not translated|only on x86-64")]:
        error = job.ctl("set", "-e", events, status=125).stderr
        assert any(word in error for word in words.split("|")), error
    [row] = job.listing()
    assert (row["events"], row["state"]) == ("duration_time", "counting")


def test_destroy_frees_the_name_and_the_job_runs_on(start, counted):
    job = start(Job, *counted.options[:-1], counted.event)
    job.do("w")
    last = job.read()
    job.ctl("destroy")
    job.do("w")
    assert "there is no job" in job.ctl("read", status=125).stderr
    tallis("stat", "--name", job.name, "-e", "duration_time", "true")
    assert values_in(job.finish()) == last


def test_a_name_is_held_until_its_job_ends_however_that_happens(start, tmp_path):
    job = start(Job, "-e", "duration_time")
    kept = tmp_path / "counts"
    kept.write_text("kept")
    assert "in use" in tallis("stat", "--name", job.name, "-o", kept, "true", status=125).stderr
    assert kept.read_text() == "kept"
    assert [row["pid"] for row in job.listing()] == [job.process.pid]
    assert job.name in tallis("ctl", "list").stdout

    job.process.kill()
    job.process.wait()
    job.do("w")
    assert job.listing() == []
    tallis("stat", "--name", job.name, "-e", "duration_time", "true")


def test_controllers_that_stall_die_or_send_rubbish_do_no_harm(start):
    job = start(Job, "--paused", "-e", "duration_time")
    stalled = [connect(job) for _ in range(200)]
    stalled[-1].sendall(START[:-1])
    with connect(job) as dying:
        dying.sendall(START[:-1])
    generator = random.Random(1)
    for rubbish in [generator.randbytes(500), START + b"more", START[:17] + b"9" * 70000]:
        with connect(job) as connection:
            connection.sendall(rubbish)
            assert b"protocol" in connection.recv(1000)
    job.do("w")
    assert job.read() == {"duration_time": 0}

    with connect(job) as connection:
        connection.sendall(START)
        connection.recv(1000)
    assert job.read()["duration_time"] > 0
    job.finish()


def test_a_reply_that_nobody_reads_holds_nothing_up(start):
    job = start(Job, "-e", ",".join(["duration_time"] * 24), "-e", ",".join(["r1:k"] * 1000))
    with connect(job) as deaf:
        deaf.sendall(START)
        assert len(job.ctl("read", "-j").stdout.splitlines()) == 1024
        job.finish()


def test_a_request_that_was_given_up_has_no_effect(start):
    job = start(Job, "--paused", "-e", "duration_time")
    job.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(job.process.pid) == "T")
    with connect(job) as connection:
        connection.sendall(START)
    assert [row["state"] for row in job.listing()] == ["silent"]
    job.process.send_signal(signal.SIGCONT)
    assert job.read() == job.read() == {"duration_time": 0}


def as_nobody(work):
    child = os.fork()
    if child == 0:
        try:
            os.setuid(NOBODY)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")


@needs_root
def test_another_user_is_turned_away(start):
    job = start(Job, "--paused", "-e", "duration_time")

    def intrude():
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(f"\0tallis/0/{job.name}")
            try:
                connection.sendall(START)
            except BrokenPipeError:
                pass
            assert b"belongs to another user" in connection.recv(1000)

    as_nobody(intrude)
    assert job.read() == {"duration_time": 0}


@needs_root
def test_root_reaches_any_users_job_and_no_impostor():
    job = Name()
    program = os.open(TALLIS, os.O_RDONLY)  # the build folder may be closed to that user
    with subprocess.Popen([f"/proc/self/fd/{program}", "stat", "--name", job.name, "--paused", "-e",
                           "duration_time", "cat"], user=NOBODY, pass_fds=[program], cwd="/",
                          stdin=subprocess.PIPE, stderr=subprocess.DEVNULL):
        job.ctl("start", "--wait", 30000)
        tallis("ctl", f"{NOBODY}/{job.name}", "stop")
        assert [(row["uid"], row["state"]) for row in job.listing()] == [(NOBODY, "stopped")]
    os.close(program)

    with socket.socket(socket.AF_UNIX) as impostor:
        impostor.bind(f"\0tallis/{NOBODY}/{job.name}")
        impostor.listen()
        assert "there is no job" in job.ctl("read", status=125).stderr
        assert job.listing() == []


def test_a_job_can_control_its_own_counters(counted):
    name = Name().name
    script = f"""printf w | {PIPED_JOB}; {TALLIS} ctl $0 start
                 printf {'w' * 30} | {PIPED_JOB}; {TALLIS} ctl $0 stop
                 printf wwwwwwwwww | {PIPED_JOB}"""
    if "asan" in subprocess.run(["ldd", TALLIS], capture_output=True, text=True).stdout:
        pytest.skip("the sanitizers' own work would swamp the workload's")
    report = tallis("stat", "-j", "--name", name, "--paused", *counted.options[:-1], counted.event,
                    "sh", "-c", script, name, status=7).stderr
    assert 30 <= values_in(report)[counted.event] / counted.amount < 31


def test_the_job_has_only_its_own_descriptors():
    listings = [tallis("stat", *options, "-e", "duration_time", "ls", "/proc/self/fd").stdout
                for options in ([], ["--name", Name().name])]
    assert listings[0] == listings[1]


@pytest.mark.parametrize("arguments, words", [
    ("stat --paused true", "requires --name"),
    ("stat --name a -r 2 true", "excludes"),
    ("stat --name list true", "cannot name a job"),
    ("stat --name a/b true", "cannot name a job"),
    (f"stat --name {'x' * 65} true", "cannot name a job"),
    ("ctl a", "action is missing"),
    ("ctl a go", "is no action"),
    ("ctl a set", "takes -e"),
    ("ctl a start -e cycles", "takes -e"),
    ("ctl no-such-user/a read", "there is no user"),
])
def test_bad_usage_names_its_cause(arguments, words):
    assert words in tallis(*arguments.split(), status=125).stderr
