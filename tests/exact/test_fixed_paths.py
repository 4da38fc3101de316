"""Programs whose path is fixed give the oracle's counts."""

import ctypes
import functools

import pytest

from machine import BUILT, EVENTS, SOURCES
from runner import as_command, as_region, assemble_file, installed, native, slow, stepped

# Worked out from their sources, to check the oracle itself.
START_UP_FREE = {
    "children": {"system-calls": 8, "double-128-instructions": 300},
    "thread": {"system-calls": 4, "atomic-instructions": 1000},
    "restart": {"system-calls": 10, "returns": 1},
    "repaired_rep": {"loads": 3, "load-bytes": 240 + 16, "system-calls": 5},
    "fatal_fault": {"instructions": 3, "fp-instructions": 1, "stores": 1},
    "fatal_signal": {"system-calls": 5, "divide-operations": 4},
}
LINKINGS = {"static": [], "static-pie": ["-pie", "--no-dynamic-linker", "-z", "notext"]}

TEXT = (SOURCES / "programs/prelude.s").read_bytes()[:600]
# None may read the clock: stepping is so slow that the vDSO's loop goes round again.
REAL_PROGRAMS = [
    pytest.param(("sha256sum",), id="sha256sum"),
    *(slow(command, id=command[0]) for command in [
        ("gzip", "-c"),
        ("tr", "a-z", "A-Z"),
        ("sort", "--parallel=1", "-S1M"),
        ("sed", "-E", r"s/([a-z]+) ([A-Z]+)/\2 \1/"),
        ("od", "-t", "f8", "-N", "64"),
        ("mawk", "{ sum += length($0) / NR } END { print sqrt(sum) }"),
    ]),
]

# glibc's string routines are leaves, so these do not depend on where anything is loaded.
LAYOUT_FREE_EVENTS = ["calls", "returns", "system-calls", "atomic-instructions", "fp-operations"]


def located(command):
    return (installed(command[0]), *command[1:])


def assert_same(run, reference, events=EVENTS):
    assert (run.status, run.output) == (reference.status, reference.output), run.errors
    assert run.counts == {event: reference.counts[event] for event in events}


@pytest.mark.parametrize("name", START_UP_FREE)
def test_oracle_on_start_up_free_program(name, tmp_path):
    program = assemble_file(name, tmp_path)
    run = stepped([program])
    assert run.status == native([program]).status
    assert {event: run.counts[event] for event in START_UP_FREE[name]} == START_UP_FREE[name]


@pytest.mark.parametrize("name", START_UP_FREE)
def test_start_up_free_program(name, settings, tmp_path):
    program = assemble_file(name, tmp_path)
    reference = stepped([program])
    for events in [EVENTS, ["instructions"]]:
        assert_same(as_command([program], settings, events), reference, events)


@pytest.mark.parametrize("linking", LINKINGS)
def test_known_count_every_time(linking, settings, tmp_path):
    program = assemble_file("known_count", tmp_path, *LINKINGS[linking])
    for _ in range(5):
        run = as_command([program], settings, ["instructions", "branches"])
        assert run.counts == {"instructions": 5_000_004, "branches": 4_000_000}


@functools.cache
def stepped_command(command, stdin, padding=0):
    return stepped(command, {"PADDING": "x" * padding}, stdin=stdin)


@pytest.mark.parametrize("program", ["cases", "cases_static", slow("cases_not_pie")])
def test_start_up_is_counted(program, settings):
    """From the dynamic linker's first instruction. The program only lists its cases."""
    command = (BUILT / program,)
    run = as_command(command, settings, LAYOUT_FREE_EVENTS)
    assert_same(run, stepped_command(command, b""), LAYOUT_FREE_EVENTS)


@pytest.fixture
def fixed_addresses():
    personality, no_randomising = ctypes.CDLL(None).personality, 0x0040000
    previous = personality(no_randomising)
    if previous == -1:
        pytest.skip("address randomisation cannot be turned off here")
    yield
    personality(previous)


def extra_work(count):
    """What more input adds. Start-up depends on the layout, which the launcher changes."""
    short, long = count(TEXT[:100]), count(TEXT)
    return long.output, {event: long.counts[event] - short.counts[event] for event in EVENTS}


def stepped_extra_work(command, padding=0):
    return extra_work(lambda stdin: stepped_command(located(command), stdin, padding))


@pytest.mark.parametrize("command", REAL_PROGRAMS[:2])
def test_real_command(command, settings, fixed_addresses):
    counted = extra_work(lambda stdin: as_command(located(command), settings, stdin=stdin))
    assert counted == stepped_extra_work(command)


@pytest.mark.slow
@pytest.mark.parametrize("command", REAL_PROGRAMS[:2])
def test_oracle_finds_extra_work_independent_of_the_layout(command, fixed_addresses):
    assert stepped_extra_work(command, 1000) == stepped_extra_work(command)


@pytest.mark.parametrize("command", REAL_PROGRAMS)
def test_real_region(command, settings, fixed_addresses):
    """The kernel loads it both times, so its stack, heap and libraries are aligned alike."""
    assert_same(as_region(located(command), settings, stdin=TEXT),
                stepped(located(command), settings, region=True, stdin=TEXT))
