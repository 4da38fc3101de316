#!/usr/bin/python3
"""Times `tallis report` on jobs of generated rank files, and checks that it scales."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

EVENTS = ["instructions", "branches", "loads", "stores"]
THREADS = 2
PHASES = 4
STEPS = 4  # regions within each phase
FUNCTIONS = 100
SIZES = [1250, 2500, 5000, 10000]
MOST_SECONDS = 10
MOST_MEGABYTES = 500
MOST_GROWTH = 1.25  # of the cost of a rank, from the smallest job to the largest

Json = dict[str, Any]


def table(rows: list[Json], columns: str) -> Json:
    return {column: [row[column] for row in rows] for column in columns.split()}


def counts(instructions: int) -> list[int]:
    return [instructions // share for share in (1, 7, 3, 9)]


def event(name: str, totals: list[int]) -> Json:
    return {"name": name, "unit": "", "state": "counted", "note": "", "origin": "exact",
            "perturbed": False, "instant": False, "coverage": 1, "totals": totals}


def region_rows(rank: int, size: int, chance: random.Random) -> list[Json]:
    """One rank has thrice the work of a region, and a block of ranks has more of another."""
    rows: list[Json] = []
    for thread in range(THREADS):
        for phase in range(PHASES):
            own = [chance.randrange(98 * 10**7, 102 * 10**7) for _ in range(STEPS + 1)]
            if phase == 1 and rank == size * 2 // 3:
                own[2] *= 3
            if phase == 2 and rank * 20 // size == 5:
                own[4] = own[4] * 3 // 2
            parent = len(rows)
            for step, work in enumerate(own):
                whole = counts(work if step else sum(own))
                rows.append({
                    "process": 4000, "thread": 4000 + thread, "thread_name": "solver",
                    "parent": parent if step else -1, "calls": 1, "unfinished": 0,
                    "name": f"step {step}" if step else f"phase {phase}", "incomplete": False,
                    "inclusive": whole, "exclusive": counts(work), "minimum": whole,
                    "maximum": whole})
    return rows


def profile(total: int) -> Json:
    own, rest = divmod(total, FUNCTIONS)
    rows = [{"name": f"solver::kernel_{row}(solver::Grid&, int)", "object": 0, "source": 0,
             "line": 10 * row + 1, "calls": 1, "function": row, "inlining": -1, "caller": 0,
             "callee": row, "parent": 0 if row else -1, "self": counts(own + (0 if row else rest)),
             "total": counts(own if row else total)} for row in range(FUNCTIONS)]
    return {"events": list(range(len(EVENTS))), "samples": [], "objects": ["/opt/solver"],
            "sources": {"path": ["solver.cpp"], "fingerprint": [""]}, "inlined_names": [],
            "functions": table(rows, "name object source line calls self total"),
            "inlinings": table([], "parent name source line"),
            "lines": table(rows, "function inlining source line self"),
            "calls": table(rows[1:], "caller callee source line calls total"),
            "frames": table(rows, "parent function calls self")}


def rank_file(rank: int, size: int) -> Json:
    rows = region_rows(rank, size, random.Random(rank))
    total = sum(row["exclusive"][0] for row in rows)
    return {
        "format": "tallis-result", "version": 1, "tallis": "0.1.0",
        "started": "2027-01-01T00:00:00Z", "command": ["./solver"], "subject": "",
        "machine": {"host": f"node{rank // 64:03}", "processor": "", "architecture": "x86_64",
                    "kernel": "6.1.0", "cpus": 128, "cpu_level": 3},
        "rank": {"number": rank, "size": size, "job": "4711.0"}, "method": "exact",
        "stable": None, "model": "", "notes": [],
        "runs": [{"elapsed_ns": 9 * 10**9, "perturbed": True, "exit_status": 0, "signal": 0}],
        "events": [event(name, [value]) for name, value in zip(EVENTS, counts(total))],
        "regions": {"method": "exact", "events": [event(name, []) for name in EVENTS],
                    "rows": table(rows, " ".join(rows[0]))},
        "profile": profile(total), "timeline": table([], "end_ns counts coverage"),
        "roofline": None}


def write_result(result: Json, path: Path) -> None:
    """Laid out as Tallis writes it, with a line for each member."""
    members = (f'"{name}":{json.dumps(value, separators=(",", ":"))}'
               for name, value in result.items())
    path.write_text("{" + ",\n".join(members) + "}\n")


def write_job(folder: Path, size: int) -> None:
    for rank in range(size):
        write_result(rank_file(rank, size), folder / f"tallis.{rank}.json")


def cost(command: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds on the wall clock and of CPU time, and the peak of resident megabytes."""
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tallis", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=3, help="of which the best counts")
    arguments = parser.parse_args()
    report = [str(arguments.tallis.resolve()), "report", "-o"]

    print("| ranks | files, MB | format | seconds | CPU seconds | peak MB |")
    print("| ---: | ---: | --- | ---: | ---: | ---: |")
    costs = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_job(folder, size)
            megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
            for output in ["report.txt", "report.html"]:
                wall, cpu, peak = costs[size, output] = min(
                    cost([*report, output], folder) for _ in range(arguments.runs))
                print(f"| {size:,} | {megabytes:.0f} | {'html' if 'html' in output else 'table'} "
                      f"| {wall:.2f} | {cpu:.2f} | {peak:.0f} |", flush=True)

    least, most = SIZES[0], SIZES[-1]
    misses = []
    for output in ["report.txt", "report.html"]:
        wall, _, peak = costs[most, output]
        if wall > MOST_SECONDS or peak > MOST_MEGABYTES:
            misses.append(f"{output}: above {MOST_SECONDS} s or {MOST_MEGABYTES} MB")
        for part, what in [(1, "CPU time"), (2, "memory")]:
            if costs[most, output][part] / most > MOST_GROWTH * costs[least, output][part] / least:
                misses.append(f"{output}: {what} grows faster than the ranks")
    print("\n".join(misses) or "Within the limits, and no faster in growth than the ranks.")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
