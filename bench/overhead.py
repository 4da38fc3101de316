#!/usr/bin/python3
"""Times programs natively and under each counting tool, and prints the ratios of CPU time."""

import argparse
import os
import resource
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import workloads
from workloads import START_UP, TWO_THREADS, Workload

NATIVE = "native"
FIVE_EVENTS = "instructions,branches,loads,stores,fp-operations"
MODELLED_EVENTS = "instructions,cache-misses,branch-misses"
START_UP_ROUNDS = 10  # for each round of the long programs: one run is too short to time well

# The same for every user: the distribution's own programs, and no seed drawn at random.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0",
               "OPENBLAS_NUM_THREADS": "1"}

Seconds = dict[str, float]  # by tool
Clock = Callable[[], float]


class BenchmarkError(Exception):
    """A run whose time would mean nothing."""


@dataclass(frozen=True)
class Tool:
    """What goes before a command to count it."""

    prefix: list[str]
    environment: dict[str, str] = field(default_factory=dict)


def known_tools(tallis: Path) -> dict[str, Tool]:
    stat = [str(tallis), "stat", "--method", "exact", "-x,", "-e"]
    cachegrind = ["valgrind", "-q", "--tool=cachegrind", "--cachegrind-out-file=/dev/null",
                  "--trace-children=yes"]
    return {
        NATIVE: Tool([]),
        "tallis": Tool([*stat, "instructions", "--"]),
        "tallis-avx": Tool([*stat, "instructions", "--"], {"TALLIS_SCHEME": "avx"}),
        "tallis-five": Tool([*stat, FIVE_EVENTS, "--"]),
        "tallis-models": Tool([*stat, MODELLED_EVENTS, "--model", "--"]),
        "cachegrind": Tool([*cachegrind, "--cache-sim=no"]),
        "cachegrind-models": Tool([*cachegrind, "--cache-sim=yes", "--branch-sim=yes"]),
    }


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(workload: Workload, tool: Tool, clock: Clock) -> tuple[float, bytes]:
    """The time of the tool and all that it starts, and the program's output."""
    command = tool.prefix + workload.command
    settings = {name: value for name, value in os.environ.items() if name.startswith("TALLIS_")}
    environment = ENVIRONMENT | settings | tool.environment
    before = clock()
    with workload.stdin.open("rb") as stdin:
        run = subprocess.run(command, stdin=stdin, env=environment, capture_output=True)
    if run.returncode != 0 or b"<not " in run.stderr:
        raise BenchmarkError(
            f"`{' '.join(command)} < {workload.stdin}` failed or lost its count "
            f"(status {run.returncode}):\n{run.stderr.decode(errors='replace')}"
        )
    return clock() - before, run.stdout


def best_times(
    workload: Workload, tools: dict[str, Tool], rounds: int, clock: Clock = children_cpu_seconds
) -> Seconds:
    """Each round runs every tool once, native first, so that a slow spell hits them alike."""
    times: dict[str, list[float]] = {name: [] for name in tools}
    outputs = {}
    for _ in range(rounds):
        for name, tool in tools.items():
            seconds, outputs[name] = run_once(workload, tool, clock)
            if outputs[name] != outputs[NATIVE]:
                raise BenchmarkError(f"{workload.command[0]} prints something else under {name}")
            times[name].append(seconds)
    return {name: min(seconds) for name, seconds in times.items()}


def print_row(title: str, cells: list[str]) -> None:
    print(f"| {title:<8} |", *(f"{cell:>11} |" for cell in cells), flush=True)


def print_ratios(programs: dict[str, Workload], tools: dict[str, Tool], rounds: int) -> None:
    ratios: dict[str, list[float]] = {name: [] for name in tools if name != NATIVE}
    for program, workload in programs.items():
        times = best_times(workload, tools, rounds)
        for name, column in ratios.items():
            column.append(times[name] / times[NATIVE])
        print_row(program, [f"{times[NATIVE]:.2f} s", *(f"{c[-1]:.2f}" for c in ratios.values())])
    if any(ratios.values()):
        means = [f"{statistics.geometric_mean(column):.2f}" for column in ratios.values()]
        print_row("geomean", ["", *means])


def print_others(programs: dict[str, Workload], tools: dict[str, Tool], rounds: int) -> None:
    if TWO_THREADS in programs:
        both = programs[TWO_THREADS]
        one, two = (
            best_times(workload, tools, rounds, time.perf_counter)
            for workload in (Workload(both.command[:-1]), both)
        )
        print_row(TWO_THREADS, [f"{two[name] / one[name]:.2f}" for name in tools])
    if START_UP in programs:
        times = best_times(programs[START_UP], tools, rounds * START_UP_ROUNDS)
        print_row(START_UP, [f"{seconds * 1000:.1f} ms" for seconds in times.values()])


def pick(names: str | None, known: list[str]) -> list[str]:
    picked = names.split(",") if names else known
    for name in picked:
        if name not in known:
            raise BenchmarkError(f"unknown name '{name}': choose from {', '.join(known)}")
    return picked


def chosen_from(sets: list[dict[str, Workload]], names: str | None) -> list[dict[str, Workload]]:
    picked = pick(names, [name for programs in sets for name in programs])
    return [{name: programs[name] for name in programs if name in picked} for programs in sets]


def parser_for(description: str | None) -> argparse.ArgumentParser:
    """With the options that every benchmark of whole programs takes."""
    def path(text: str) -> Path:
        return Path(text).resolve()

    def rounds(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be at least 1")
        return int(text)

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--tallis", type=path, required=True, help="the command to measure")
    parser.add_argument("--folder", type=path, required=True, help="holds the built programs")
    parser.add_argument("--programs", help="names, with commas between (default: all)")
    parser.add_argument("--rounds", type=rounds, default=3, help="runs of each; the best counts")
    parser.add_argument("--small", action="store_true", help="use a tenth of the input")
    return parser


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--tools", help="names, with commas between (default: all)")
    parser.add_argument("--commands", action="store_true", help="print the commands; run nothing")
    options = parser.parse_args()
    folder = options.folder
    known = [*workloads.prepare(folder, options.small), workloads.others(folder)]
    *sets, others = chosen_from(known, options.programs)
    tools = known_tools(options.tallis)
    tools = {name: tools[name] for name in [NATIVE, *pick(options.tools, list(tools))]}
    if options.commands:
        for workload in (one for programs in [*sets, others] for one in programs.values()):
            print(shlex.join(workload.command), "<", workload.stdin)
        return
    print_row("program", list(tools))
    print_row("---", ["---:"] * len(tools))
    for programs in sets:
        print_ratios(programs, tools, options.rounds)
    print_others(others, tools, options.rounds)


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, FileNotFoundError) as error:
        sys.exit(f"overhead.py: {error}")
