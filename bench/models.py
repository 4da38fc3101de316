#!/usr/bin/python3
"""Compares the models with cachegrind's misses, and with the time that programs really take."""

import re
import resource
import statistics
import subprocess
import sys
from pathlib import Path

import overhead
import workloads
from overhead import ENVIRONMENT, NATIVE, BenchmarkError, Tool, best_times, chosen_from, print_row
from workloads import Workload

# cachegrind has two levels. Valgrind's processor is close to x86-64-v3.
CACHES = ["--stable", "--caches", "fixed,l2=none"]
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cachegrind-out-file=/dev/null",
              "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]
MISSES = {"l1-code-misses": "I1", "l1-data-misses": "D1", "cache-misses": "LL"}
# Valgrind's also has ERMS and PCLMUL, for which glibc and xz would choose other code. Its brk stops
# at 8 MB, which would scatter a heap that is not taken in one piece.
SAME_WORK = {**ENVIRONMENT, "XZ_OPT": "--check=none",
             "GLIBC_TUNABLES": f"glibc.cpu.hwcaps=-ERMS:glibc.malloc.top_pad={1 << 28}"}


def environment_in_valgrind() -> dict[str, str]:
    """It preloads a library, which is start-up work that both sides must do."""
    listed = subprocess.check_output([*CACHEGRIND, "env", "-0"], env=SAME_WORK, text=True,
                                     stderr=subprocess.DEVNULL)
    return dict(entry.split("=", 1) for entry in listed.split("\0") if entry)


def report_of(prefix: list[str], workload: Workload, environment: dict[str, str]) -> str:
    with workload.stdin.open("rb") as stdin:
        return subprocess.run([*prefix, *workload.command], stdin=stdin, env=environment, text=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr


def modelled(tallis: Path, events: list[str], flags: list[str], workload: Workload,
             environment: dict[str, str]) -> list[int]:
    stat = [str(tallis), "stat", "--model", "-x,", "-e", ",".join(events), *flags, "--"]
    counts = re.findall(r"^(\d+),,", report_of(stat, workload, environment), re.M)
    if len(counts) != len(events):
        raise BenchmarkError(f"{workload.command[0]} lost a count")
    return [int(count) for count in counts]


def compare_misses(tallis: Path, programs: dict[str, Workload]) -> None:
    print_row("program", [title for level in MISSES.values() for title in (level, "off by")])
    print_row("---", ["---:"] * 2 * len(MISSES))
    environment = environment_in_valgrind()
    for program, workload in programs.items():
        report = report_of(CACHEGRIND, workload, SAME_WORK).replace(",", "")
        counts = modelled(tallis, list(MISSES), CACHES, workload, environment)
        cells = []
        for level, ours in zip(MISSES.values(), counts):
            theirs = int(re.findall(rf" {level} +misses: +(\d+)", report)[0])
            cells += [f"{ours:,}", f"{ours / theirs - 1:+.1%}"]
        print_row(program, cells)


def compare_cycles(tallis: Path, programs: dict[str, Workload], hertz: float, rounds: int) -> None:
    print_row("program", ["native", "modelled", "off by"])
    print_row("---", ["---:"] * 3)
    errors = []
    for program, workload in programs.items():
        native = best_times(workload, {NATIVE: Tool([])}, rounds, user_seconds)[NATIVE]
        seconds = modelled(tallis, ["cycles"], [], workload, ENVIRONMENT)[0] / hertz
        errors.append(seconds / native - 1)
        print_row(program, [f"{native:.2f} s", f"{seconds:.2f} s", f"{errors[-1]:+.0%}"])
    print_row("median", ["", "", f"{statistics.median(abs(error) for error in errors):.0%}"])


def user_seconds() -> float:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime


def main() -> None:
    parser = overhead.parser_for(__doc__)
    parser.add_argument("comparison", choices=["misses", "cycles"])
    options = parser.parse_args()
    sets = chosen_from(workloads.prepare(options.folder, options.small), options.programs)
    if options.comparison == "misses":
        compare_misses(options.tallis, sets[0])
        return
    hertz = float(subprocess.check_output(options.folder / "clock"))
    print(f"The core runs at {hertz / 1e9:.2f} GHz. The prices were fitted on the first set.")
    for programs in filter(None, sets):
        compare_cycles(options.tallis, programs, hertz, options.rounds)


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, FileNotFoundError, subprocess.CalledProcessError) as error:
        sys.exit(f"models.py: {error}")
