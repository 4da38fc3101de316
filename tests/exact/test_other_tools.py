"""Programs under sanitizers, debuggers and limits run as they do without Tallis."""

import subprocess
import time

import pytest

from machine import BUILD, BUILT, SOURCES, WITNESS
from runner import as_command, check_passed, finish, installed, native, started, stat_command


def sanitized_region(sanitizer, folder):
    program = folder / "sanitized"
    subprocess.run(["gcc", f"-fsanitize={sanitizer}", SOURCES / "real/sanitized_region.c", "-o",
                    program, f"-I{SOURCES}/../../include", f"-L{BUILD}/lib",
                    f"-Wl,-rpath,{BUILD}/lib", "-ltallis"], check=True)
    return program


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_region_under_a_sanitizer(sanitizer, tmp_path):
    program = sanitized_region(sanitizer, tmp_path)
    for _ in range(3):
        run = native([program])
        if "unexpected memory mapping" in run.errors:
            pytest.skip("this sanitizer does not know this kernel's address layout")
        assert (run.status, run.output, run.errors) == (0, b"child\nstatus 0\n", "")


def test_a_command_under_a_sanitizer_that_counts_a_region_itself(tmp_path):
    run = as_command([sanitized_region("address", tmp_path)], events=["instructions"])
    assert (run.status, run.output, run.errors) == (0, b"child\nstatus 0\n", "")
    assert run.counts["instructions"] > 0


def debugger(function, *command):
    return [installed("gdb"), "-q", "-nx", "-batch", "-iex", "set debuginfod enabled off",
            "-ex", f"tbreak {function}", "-ex", "run", "-ex", "continue", "--args", *command]


def test_a_debugger_that_is_counted_works():
    run = as_command(debugger("witness", BUILT / "cases", "helper_works"), events=["instructions"])
    assert b"Temporary breakpoint 1, " in run.output and b"exited normally" in run.output
    assert run.counts == {"instructions": None} and "debugger" in run.errors


def test_a_breakpoint_in_a_region_stops_there_and_the_count_says_so():
    run = native(debugger("take_roots", BUILT / "regions", "helper_counts_roots"))
    assert b"in take_roots" in run.output and b"exited normally" in run.output
    assert b"debugger" in run.output


def test_a_seccomp_filter_judges_the_programs_calls_alone():
    run = as_command([BUILT / "cases", "helper_a_filter_judges_the_programs_calls_alone"])
    check_passed(run)
    assert run.counts[WITNESS] == 602


def test_a_program_in_memory_finds_itself():
    run = as_command([BUILT / "cases", "helper_runs_from_memory"], events=[WITNESS])
    check_passed(run)
    assert run.counts[WITNESS] >= 1002


def test_a_small_address_space_is_named():
    run = as_command(["/bin/bash", "-c", "ulimit -v 300000; exec echo ran"])
    assert (run.status, run.output) == (0, b"ran\n")
    assert run.counts["instructions"] is None and "ulimit -v" in run.errors


def test_a_daemon_outlives_the_job(tmp_path):
    daemon = "(while [ ! -e go ]; do sleep 0.01; done; exec touch ran) >&- 2>&- &"
    with started([*stat_command(["instructions"]), "--", "/bin/sh", "-c", daemon]) as process:
        assert finish(process).status == 0
        (tmp_path / "go").touch()
        deadline = time.monotonic() + 20
        while not (tmp_path / "ran").exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_code_that_cannot_be_decoded_runs_and_the_count_says_so():
    run = as_command([BUILT / "cases", "helper_calls_the_vsyscall_page"], events=[WITNESS])
    if run.status == 77:
        pytest.skip(run.errors)
    check_passed(run)
    assert run.counts == {WITNESS: None} and "decoder" in run.errors
