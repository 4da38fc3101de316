"""A job's later runs of a program reuse the translations of earlier ones, and nothing shows it."""

import os
import re
import shutil
from pathlib import Path

import pytest

from machine import BUILD, BUILT, CPU_FLAGS, WITNESS
from runner import as_command, assemble, cases_of, check_passed, installed, native, slow

# The first run is only noted, and the second leaves its translations.
RUNS_TO_PREPARE = 2
EVENTS = ["instructions", WITNESS]


def job(*lines, events=EVENTS, **options):
    run = as_command(["/bin/sh", "-ec", "\n".join(lines)], events=events, **options)
    assert run.status == 0, run.errors
    return run


def prepared(line):
    return [line] * RUNS_TO_PREPARE


def overwrite(source, target):
    """Keeps the file's inode and time, so that only its bytes tell."""
    return (f"touch -r {target} time && dd if={source} of={target} conv=notrunc status=none && "
            f"touch -r time {target}")


@pytest.fixture(params=["reused", "reused_not_pie"])
def reused(request):
    return BUILT / request.param


def test_code_is_translated_once(reused):
    run = job(*prepared(f"{reused} mark"), f"{reused} markers", f"{reused} mark markers")
    assert run.output.split() == [b"1", b"1"]


def test_another_job_gets_none(reused):
    job(*prepared(f"{reused} mark"))
    assert job(f"{reused} markers").output == b"0\n"


def test_addresses_stay_random():
    lines = job(*[f"{BUILT}/reused address"] * 6).output.splitlines()
    if len({native([BUILT / "reused", "address"]).output for _ in range(3)}) == 1:
        pytest.skip("addresses are not random here")
    assert all(len(set(column)) == 6 for column in zip(*map(bytes.split, lines)))


@pytest.mark.parametrize("separator", [";", "&"], ids=["in_turn", "at_once"])
def test_every_run_counts_the_same(separator, settings):
    call = f"{BUILT}/reused plugin {BUILT}/plugin_2.so {separator}"
    run = job(*[call] * 24, "wait", settings=settings)
    assert run.output.split() == [b"2"] * 24 and run.counts[WITNESS] == 48


def test_a_rewritten_library_runs_as_it_is_now(reused):
    shutil.copy(BUILT / "plugin_1.so", "plugin.so")
    call = f"{reused} plugin ./plugin.so"
    run = job(*prepared(call), call, overwrite(BUILT / "plugin_2.so", "plugin.so"), *[call] * 3)
    assert run.output.split() == [b"1"] * 3 + [b"2"] * 3
    assert run.counts[WITNESS] == 9


def test_a_library_rewritten_after_it_was_translated(reused):
    shutil.copy(BUILT / "plugin_1.so", "plugin.so")
    call = f"{reused} plugin ./plugin.so"
    rewrite = overwrite(BUILT / "plugin_2.so", "plugin.so")
    run = job(call, f"{call} shell '{rewrite}' quit", call)  # its destructors have moved
    assert run.output.split() == [b"1", b"1", b"2"]


def test_a_rewritten_program_runs_as_it_is_now(tmp_path):
    for roots in [3, 5]:
        assemble(f"_start: mov ebx, {roots}\n1: sqrtsd xmm0, xmm0\ndec ebx\njnz 1b\n"
                 "xor edi, edi\nmov eax, 231\nsyscall\n", tmp_path / f"roots{roots}")
    run = job(*["./roots3"] * 4, overwrite("roots5", "roots3"), *["./roots3"] * 4)
    assert run.counts[WITNESS] == 4 * 3 + 4 * 5


def test_mappings_that_branch_to_each_other(tmp_path):
    """With an argument, the program enters its second mapping directly; without, through rax."""
    assemble("_start: lea rax, [rip + 2f]\ncmp qword ptr [rsp], 1\njne 2f\njmp rax\n"
             "1: sqrtsd xmm0, xmm0\nxor edi, edi\nmov eax, 231\nsyscall\n"
             '.section .far, "ax"\n2: sqrtsd xmm0, xmm0\njmp 1b\n', tmp_path / "two",
             "--section-start=.far=0x800000")
    assert job(*["./two"] * 4, *["./two directly"] * 4, "./two").counts[WITNESS] == 2 * 9


@pytest.mark.parametrize("call", ["creat", "openat2"])
def test_code_patched_before_it_first_runs(reused, call):
    run = job(*prepared(f"{reused} mark calls"), f"{reused} patch {call} mark calls")
    if b"refused" in run.output:
        pytest.skip("this kernel forbids it")
    assert run.output.split() == [b"1", b"1", b"0"]


def test_a_replaced_launcher_gets_none(reused, tmp_path):
    for part in ["bin", "libexec"]:
        shutil.copytree(BUILD / part, tmp_path / part, symlinks=True)
    launcher = "libexec/tallis/tallis-run"
    run = job(*prepared(f"{reused} mark"), f"{reused} markers",
              f"cp {launcher} new && mv new {launcher}", f"{reused} markers", build=tmp_path)
    assert run.output.split() == [b"1", b"0"]


@pytest.fixture
def segment_of_root():
    if os.geteuid() != 0:
        pytest.skip("only root can change user")
    identifier = native([installed("ipcmk"), "-M", "4096", "-p", "600"]).output.split()[-1].decode()
    yield identifier
    native([installed("ipcrm"), "-m", identifier])


def test_another_user_cannot_choose_what_root_hands_over(segment_of_root):
    """The segment stands for the job's translations, which root would go on to run."""
    job(f"{BUILT}/reused shell '{BUILT}/reused nobody rename {segment_of_root}' nobody")
    heading, *rows = map(str.split, Path("/proc/sysvipc/shm").read_text().splitlines())
    owners = {row[heading.index("shmid")]: row[heading.index("uid")] for row in rows}
    assert owners[segment_of_root] == "0"


def test_another_user_shares_no_translations(nobody):
    if "user" not in nobody:
        pytest.skip("only root can change user")
    reused = shutil.copy(BUILT / "reused", nobody["build"])
    as_nobody = f"{reused} nobody exec {reused}"
    run = job(*[f"{as_nobody} mark"] * 3, f"{reused} markers", *[f"{reused} mark"] * 3,
              f"{as_nobody} markers", build=nobody["build"])
    assert run.output.split() == [b"0", b"0"] and run.counts["instructions"] > 0


def test_a_killed_run_spoils_nothing(reused):
    run = job(*[f"{reused} mark die || true"] * 3, f"{reused} mark", f"{reused} markers")
    assert run.output == b"1\n"


@pytest.mark.skipif(not {"avx2", "bmi2", "fma"} <= CPU_FLAGS, reason="this CPU is below x86-64-v3")
def test_all_counts_are_those_without_reuse(reused):
    """A cache that keeps filling leaves no snapshot."""
    command = [reused, "mark", "plugin", BUILT / "plugin_1.so", "exec"] * 5 + [reused]
    cold, warm = (as_command(command, {"TALLIS_CODE_CACHE_KB": size}, flags=["--stable"])
                  for size in ["000064", "131072"])
    assert warm.status == 0 and warm.counts["instructions"] > 0 and warm.counts == cold.counts


@pytest.mark.parametrize("program", ["cases", slow("cases_not_pie")])
@pytest.mark.parametrize("case", cases_of("cases"))
def test_a_case_in_reused_code(program, case):
    lines = [f"{BUILT / program} {case}"] * (RUNS_TO_PREPARE + 1)
    run = as_command(["/bin/sh", "-ec", "\n".join(lines)], events=EVENTS, timeout=600)
    check_passed(run)
    assert run.counts[WITNESS] == sum(map(int, re.findall(rb"witnesses (\d+)", run.output)))
