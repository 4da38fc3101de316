"""Runs a program natively, under Tallis or under the oracle."""

import functools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from machine import BUILD, BUILT, BUILT_PART, EVENTS, SOURCES

PATH = "/usr/bin:/bin"
MODELLED = ["cycles", "tlb-misses"]  # these take every model
SCOPES = {"thread": "0", "descendants": "1", "process": "2"}


@dataclass
class Run:
    status: int  # as a shell reports it
    output: bytes
    errors: str
    counts: dict = field(default_factory=dict)  # None for an event that was not counted


@contextmanager
def started(command, settings=None, **options):
    """Starts a command in a process group of its own, of which nothing outlives the block."""
    environment = {"PATH": PATH, "LC_ALL": "C", **(settings or {})}
    pipes = {stream: subprocess.PIPE for stream in ["stdin", "stdout", "stderr"]}
    with subprocess.Popen(command, env=environment, start_new_session=True, **pipes,
                          **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finish(process, stdin=b"", timeout=30):
    output, errors = process.communicate(stdin, timeout)
    status = process.returncode
    return Run(status if status >= 0 else 128 - status, output, errors.decode(errors="replace"))


def native(command, settings=None, stdin=b"", timeout=30, **options):
    with started(command, settings, **options) as process:
        return finish(process, stdin, timeout)


def parse_counts(text):
    rows = [line.split(",") for line in text.splitlines() if line and not line.startswith("#")]
    return {row[2]: None if row[0] == "<not counted>" else int(row[0]) for row in rows}


def with_report(launch):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)  # for runs as another user
        report = Path(folder, "counts")
        run = launch(str(report))
        assert report.exists(), f"no counts: {run}"
        run.counts = parse_counts(report.read_text())
    return run


def stat_command(events, *flags, build=BUILD):
    return [build / "bin/tallis", "stat", "--method", "exact", "-e", ",".join(events), *flags]


def modelled_in(settings):
    return MODELLED if "TALLIS_MODEL" in (settings or {}) else []


def beside_models(form):
    """With the models on, they run too, and must change nothing else."""
    @functools.wraps(form)
    def run_form(command, settings=None, events=EVENTS, *arguments, **options):
        extra = [event for event in modelled_in(settings) if event not in events]
        run = form(command, settings, [*events, *extra], *arguments, **options)
        for event in extra:
            del run.counts[event]
        return run

    return run_form


@beside_models
def as_command(command, settings=None, events=EVENTS, flags=(), build=BUILD, **options):
    """Under `tallis stat`."""
    stat = stat_command(events, "-x,", *flags, build=build)
    return with_report(
        lambda report: native([*stat, "-o", report, "--", *command], settings, **options))


@beside_models
def as_profile(command, settings=None, events=EVENTS, flags=(), **options):
    """Under `tallis record`. The counts are the sums of its functions, and of its call frames."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "profile.json")
        run = native([BUILD / "bin/tallis", "record", "--method", "exact", "-e", ",".join(events),
                      "-o", path, *flags, "--", *command], settings, **options)
        result = json.loads(path.read_text())
    for column, event in enumerate(result["events"]):
        for table in ["functions"] if "--flat" in flags else ["functions", "frames"]:
            parts = [counts[column] for counts in result["profile"][table]["self"]]
            assert sum(parts) == event["totals"][0] and min(parts) >= 0, (table, event)
        run.counts[event["name"]] = event["totals"][0]
    return run


def region_settings(report, events, scope, oracle, build=BUILD):
    """Of one size for Tallis and for the oracle, so that the program finds the same stack."""
    return {"LD_PRELOAD": str(build / BUILT_PART / "wrap_in_region.so"),
            "REGION_EVENTS": ",".join(events), "REGION_SCOPE": SCOPES[scope],
            "REGION_ORACLE": str(int(oracle)), "REGION_REPORT": report}


@beside_models
def as_region(command, settings=None, events=EVENTS, scope="descendants", build=BUILD, **options):
    """With a region from the program's constructors to its exit."""
    def launch(report):
        wrapping = region_settings(report, events, scope, False, build) | (settings or {})
        return native(command, wrapping, **options)

    return with_report(launch)


def stepped(command, settings=None, region=False, **options):
    """Under the oracle."""
    def launch(report):
        if not region:
            return native([BUILT / "oracle", "command", report, *command], settings, **options)
        events = EVENTS + modelled_in(settings)
        wrapping = region_settings(report, events, "descendants", True) | (settings or {})
        assignments = [f"{name}={value}" for name, value in wrapping.items()]
        return native([BUILT / "oracle", "region", report, "/usr/bin/env", *assignments, *command],
                      **options)

    options.setdefault("timeout", 300)
    run = with_report(launch)
    assert set(run.counts) <= set(EVENTS)
    run.counts = {event: run.counts.get(event, 0) for event in EVENTS}
    return run


def assemble(text, path, *linker_options):
    """Builds a program with no start-up code, and leaves its source beside it."""
    source, compiled = path.with_suffix(".s"), path.with_suffix(".o")
    source.write_text('.include "prelude.s"\n' + text)
    subprocess.run(["as", "-I", SOURCES / "programs", source, "-o", compiled], check=True)
    subprocess.run(["ld", compiled, "-o", path, *linker_options], check=True)
    return path


def assemble_file(name, folder, *linker_options):
    return assemble((SOURCES / f"programs/{name}.s").read_text(), folder / name, *linker_options)


def slow(*values, **options):
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def installed(program):
    return shutil.which(program, path=PATH) or pytest.skip(f"{program} is not installed")


def cases_of(program):
    """The cases of a program built on cases/case.h, as test parameters."""
    names = subprocess.check_output([BUILT / program], text=True).split()
    return [slow(name) if name.startswith("slow_") else name for name in sorted(names)]


def check_passed(run):
    """For a case, which skips itself with status 77."""
    if run.status == 77:
        pytest.skip(run.errors.strip())
    assert run.status == 0, run.errors
    assert b"witnesses" in run.output
