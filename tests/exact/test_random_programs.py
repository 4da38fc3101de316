"""Random instruction sequences leave the native state, and give the oracle's counts."""

import random
import struct
import subprocess

import pytest

from machine import EVENTS
from random_program import STATE, STATE_SIZE, RandomProgram
from runner import as_command, as_profile, as_region, assemble, native, slow, stepped

SEEDS = [*range(6), *map(slow, range(6, 40))]
HOT_ROUNDS = 200
STORM_ROUNDS = 600
STORM_MICROSECONDS = 200

# The frame's timer handler (inc, ret) and its restorer (mov, syscall).
TICK = {"instructions": 4, "branches": 1, "unconditional-branches": 1, "returns": 1, "loads": 2,
        "stores": 1, "loads-and-stores": 3, "load-bytes": 16, "store-bytes": 8, "system-calls": 1}


def request_for(rounds, interval=0):
    return struct.pack("QQ", rounds, interval)


def state_of(run):
    """By name and offset, so that a failure says which register or word differs."""
    assert run.status == 0 and len(run.output) == STATE_SIZE + 16, run.errors
    names = [f"{part}+{offset}" for part, size in STATE.items() for offset in range(0, size, 8)]
    words = (f"{word:#x}" for word, in struct.iter_unpack("Q", run.output))
    return dict(zip([*names, "digest"], words))


def ticks_of(run):
    return int.from_bytes(run.output[-8:], "little")


class Subject:
    """One random program, linked statically for commands and dynamically for regions."""

    def __init__(self, seed, folder):
        self.seed = seed
        program = RandomProgram(seed)
        text, options = program.text(), program.linker_options()
        libc = subprocess.check_output(["gcc", "-print-file-name=libc.so.6"], text=True).strip()
        self.programs = {
            as_command: assemble(text, folder / "static", *options),
            as_region: assemble(text, folder / "dynamic", *options, libc,
                                "-dynamic-linker", "/lib64/ld-linux-x86-64.so.2"),
        }
        self.programs[as_profile] = self.programs[as_command]
        self.stepped = {}
        self.native_states = {}

    def native_state(self, form, rounds):
        if (form, rounds) not in self.native_states:
            run = native([self.programs[form]], stdin=request_for(rounds))
            self.native_states[form, rounds] = state_of(run)
        return self.native_states[form, rounds]

    def step(self, form, rounds):
        """Each form has its own path, since flags can depend on addresses."""
        form = as_command if form is as_profile else form
        if (form, rounds) not in self.stepped:
            run = stepped([self.programs[form]], region=form is as_region,
                          stdin=request_for(rounds))
            assert state_of(run) == self.native_state(form, rounds), "stepping changed it"
            self.stepped[form, rounds] = run.counts
        return self.stepped[form, rounds]

    def predict(self, form, events, rounds, ticks):
        one, two = self.step(form, 1), self.step(form, 2)
        return {event: one[event] + (rounds - 1) * (two[event] - one[event])
                + ticks * TICK.get(event, 0) for event in events}

    def check(self, form, settings, events, rounds, interval=0):
        run = form([self.programs[form]], settings, events, stdin=request_for(rounds, interval))
        assert state_of(run) == self.native_state(form, rounds)
        assert run.counts == self.predict(form, events, rounds, ticks_of(run))
        return run


@pytest.fixture(scope="module", params=SEEDS, ids=lambda seed: f"seed{seed}")
def subject(request, tmp_path_factory):
    return Subject(request.param, tmp_path_factory.mktemp(f"seed{request.param}_"))


def test_state_and_counts(subject, form, settings):
    choices = random.Random(f"{subject.seed} {form.__name__} {settings}")
    subject.check(form, settings, EVENTS, 1)
    subject.check(form, settings, ["instructions"], HOT_ROUNDS)
    subject.check(form, settings, choices.sample(EVENTS[:20], choices.randint(1, 9)), HOT_ROUNDS)


def test_storm(subject, form, settings):
    events = EVENTS if subject.seed % 4 < 2 else ["instructions"]
    run = subject.check(form, settings, events, STORM_ROUNDS, STORM_MICROSECONDS)
    assert ticks_of(run) > 0


@pytest.mark.parametrize("settings", ["avx", "avx512-models"], indirect=True)
def test_storm_in_a_profile(subject, settings):
    events = [["instructions"], ["loads", "fp-operations"], EVENTS][subject.seed % 3]
    run = subject.check(as_profile, settings, events, STORM_ROUNDS, STORM_MICROSECONDS)
    assert ticks_of(run) > 0


@pytest.mark.parametrize("region", [False, True], ids=["command", "region"])
def test_oracle_agrees_with_the_prediction(region, tmp_path):
    subject, form = Subject(1, tmp_path), as_region if region else as_command
    run = stepped([subject.programs[form]], region=region, stdin=request_for(4, 5000))
    assert ticks_of(run) > 0
    assert run.counts == subject.predict(form, EVENTS, 4, ticks_of(run))
