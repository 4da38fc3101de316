#!/usr/bin/python3
"""Times exact counting at a large size and at ten times that: its cost must grow no faster."""

import json
import subprocess
import sys
from pathlib import Path

import overhead
from overhead import NATIVE, BenchmarkError, Tool, best_times, print_row
from workloads import Workload

SIZES = {"functions": 100_000, "rewrites": 500, "mappings": 500, "threads": 1000, "regions": 10_000,
         "events": 5, "rounds": 10}


def exact_events(tallis: Path) -> list[str]:
    listed = subprocess.check_output([tallis, "list", "--json", "--method", "exact"], text=True)
    return [event["event"] for event in map(json.loads, listed.splitlines())
            if event.get("origin") == "exact"]


def case_of(kind: str, count: int, tallis: Path, folder: Path) -> tuple[Tool, Workload]:
    events = exact_events(tallis)[:count] if kind == "events" else ["instructions"]
    tool = Tool([str(tallis), "stat", "--method", "exact", "-o", "/dev/null",
                 "-e", ",".join(events), *(["--regions"] if kind == "regions" else []), "--"])
    if kind == "events":
        return tool, Workload([str(folder / "matmul"), "200", "200"])
    if kind == "rounds":
        return tool, Workload([str(folder / "mix"), str(count)])
    return tool, Workload([str(folder / "scaled"), kind, str(count)])


def main() -> None:
    options = overhead.parser_for(__doc__).parse_args()
    print_row("kind", ["size", "added", "ten times", "growth"])
    print_row("---", ["---:"] * 4)
    for kind in overhead.pick(options.programs, list(SIZES)):
        size = max(SIZES[kind] // 10, 1) if options.small else SIZES[kind]
        added = []
        for count in (size, 10 * size):
            tool, workload = case_of(kind, count, options.tallis, options.folder)
            times = best_times(workload, {NATIVE: Tool([]), "tallis": tool}, options.rounds)
            added.append(times["tallis"] - times[NATIVE])
        print_row(kind, [f"{size:,}", *(f"{seconds:.2f} s" for seconds in added),
                         f"{added[1] / added[0]:.1f}"])


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, FileNotFoundError) as error:
        sys.exit(f"scaling.py: {error}")
