"""What `tallis stat` does with scripts, with what it cannot translate, and with its options."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from machine import BUILT, BUILT_PART, CPU_FLAGS, SOURCES, WITNESS
from runner import (as_command, assemble_file, finish, installed, native, parse_counts, started,
                    stat_command)


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_known_count_as_nobody(nobody):
    program = assemble_file("known_count", nobody["build"])
    assert as_command([program], events=["instructions"], **nobody).counts == {
        "instructions": 5_000_004}


def test_a_script_is_counted_from_its_interpreter(tmp_path):
    interpreter = assemble_file("known_count", tmp_path)
    inner = write_script(tmp_path / "inner", f"#!{interpreter}\n")
    outer = write_script(tmp_path / "outer", f"#!{inner}\n")
    assert as_command([outer], events=["instructions"]).counts == {"instructions": 5_000_004}


@pytest.mark.parametrize("line", ["#!/bin/echo\n", "#!/bin/echo", "#! \t/bin/echo  two  words \n",
                                  "#!/bin/echo x\r\n", "#!/usr/bin/env echo\n",
                                  f"#!/bin/echo {'long' * 100}\n"], ids=range(6))
def test_a_script_gets_the_kernels_arguments(line, tmp_path):
    command = [write_script(tmp_path / "script", line), "an argument", ""]
    run = as_command(command, events=["instructions"])
    assert (run.status, run.output) == (0, native(command).output)
    assert run.counts["instructions"] > 0


def test_the_environment_is_unchanged():
    command, environment = [installed("env")], {"EMPTY": "", "LONG": "x" * 100_000}
    assert as_command(command, environment).output == native(command, environment).output


def test_the_dynamic_linker_runs_as_a_program():
    run = as_command(["/lib64/ld-linux-x86-64.so.2", BUILT / "cases", "helper_works"])
    assert run.counts[WITNESS] == 1002


def check_runs_uncounted(program, *arguments):
    """As the command, and as its child."""
    expected = native([program, *arguments])
    for shell in [[], ["/bin/sh", "-c", '"$@"; exit $?', "sh"]]:
        run = as_command([*shell, program, *arguments], events=["instructions"])
        assert (run.status, run.output) == (expected.status, expected.output)
        assert run.counts == {"instructions": None}
        assert program.name in run.errors


def test_a_32_bit_program_runs_uncounted(tmp_path):
    program = tmp_path / "program_32"
    subprocess.run(["as", "--32", SOURCES / "programs/program_32.s", "-o", "32.o"], check=True)
    subprocess.run(["ld", "-m", "elf_i386", "32.o", "-o", program], check=True)
    try:
        assert native([program]).status == 7
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    check_runs_uncounted(program)


def test_a_set_user_id_program_runs_uncounted(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    program = Path(shutil.copy(installed("id"), tmp_path / "id_of_nobody"))
    os.chown(program, 65534, 65534)
    program.chmod(0o4755)
    if native([program, "-u"]).output != b"65534\n":
        pytest.skip("set-user-ID has no effect here")
    check_runs_uncounted(program, "-u")


def test_a_system_that_forbids_executable_memory_is_named():
    run = native([BUILT / "forbid_new_code", *stat_command(["instructions"], "-x,"), "--", "true"])
    if run.status == 77:
        pytest.skip(run.errors)
    assert "executable" in run.errors
    assert not any(line[:1].isdigit() for line in run.errors.splitlines())


def count_until_killed(command, is_ready):
    stat = stat_command(["instructions"], "-x,", "-o", "counts")
    with started([*stat, "--", *command]) as process:
        program = int.from_bytes(process.stdout.read(4), "little")
        assert program != 0 and os.getpgid(program) == process.pid
        deadline = time.monotonic() + 20
        while not is_ready(Path(f"/proc/{program}/stat").read_text().rpartition(")")[2].split()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        os.kill(program, signal.SIGKILL)
        assert finish(process).status == 128 + signal.SIGKILL
    return parse_counts(Path("counts").read_text())["instructions"]


def test_killed_in_a_system_call_is_exact(tmp_path):
    program = assemble_file("killed", tmp_path)
    assert count_until_killed([program], lambda status: status[0] == "S") == 16


def test_killed_in_a_loop_is_incomplete(tmp_path):
    program = assemble_file("killed", tmp_path)
    user_ticks = 11
    assert count_until_killed([program, "spin"], lambda status: int(status[user_ticks]) > 2) is None


def test_per_thread(settings):
    stat = stat_command([WITNESS], "-x,", "--per-thread")
    run = native([*stat, "--", BUILT / "cases", "helper_named_threads"], settings)
    rows = [line.split(",") for line in run.errors.splitlines()]
    assert {row[0].rsplit("-", 1)[0]: row[1] for row in rows} == {
        "cases": "2", "worker-100": "100", "worker-200": "200", "worker-300": "300", "total": "602"}


stable_level = pytest.mark.skipif(not {"avx2", "bmi2", "fma"} <= CPU_FLAGS,
                                  reason="this CPU is below x86-64-v3")


@stable_level
@pytest.mark.parametrize("program", ["cases", "cases_static"])
def test_stable_fixes_the_layout_the_random_bytes_and_the_cpu(program, nobody):
    command = [nobody["build"] / BUILT_PART / program, "helper_describes_its_world"]
    runs = [as_command(command, {f"EXTRA_{n}": "x" * size for n in range(size % 7)},
                       flags=["--stable"], **nobody) for size in [0, 1, 9, 100, 5000]]
    assert len({run.output for run in runs}) == 1
    assert b"avx2 1\navx512f 0\n" in runs[0].output
    assert "predictable" in runs[0].errors


def test_random_bytes_stay_random_without_stable():
    command = [BUILT / "cases", "helper_describes_its_world"]
    first, second = (as_command(command).output.splitlines() for _ in range(2))
    assert first[0] != second[0] and first[1] != second[1]


@stable_level
@pytest.mark.parametrize("command", [
    ["gzip", "-c", SOURCES / "random_program.py"],
    ["sqlite3", ":memory:", "CREATE TABLE t AS SELECT value * 7919 % 1000 AS v "
     "FROM generate_series(1, 5000); SELECT count(DISTINCT v) FROM t"],
    ["python3", "-B", "-c", "print(len({str(n): object() for n in {*map(hex, range(5000))}}))"],
], ids=lambda command: command[0])
def test_stable_gives_one_count_in_20_runs(command):
    installed(command[0])
    runs = [as_command(command, events=["instructions"], flags=["--stable"]) for _ in range(20)]
    assert {run.status for run in runs} == {0}
    counts = {run.counts["instructions"] for run in runs}
    assert len(counts) == 1 and None not in counts
