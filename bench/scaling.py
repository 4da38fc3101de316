#!/usr/bin/python3
"""Times exact counting at a large size and at ten times that: its cost must grow no faster."""

import sys

import overhead
from overhead import NATIVE, BenchmarkError, Tool, best_times, print_row
from workloads import Workload

SIZES = {"functions": 100_000, "rewrites": 500, "mappings": 500, "threads": 1000, "regions": 10_000}


def main() -> None:
    options = overhead.parser_for(__doc__).parse_args()
    stat = [str(options.tallis), "stat", "--method", "exact", "-o", "/dev/null", "-e",
            "instructions"]
    print_row("kind", ["size", "added", "ten times", "growth"])
    print_row("---", ["---:"] * 4)
    for kind in overhead.pick(options.programs, list(SIZES)):
        tool = Tool([*stat, *(["--regions"] if kind == "regions" else []), "--"])
        size = SIZES[kind] // 10 if options.small else SIZES[kind]
        added = []
        for count in (size, 10 * size):
            workload = Workload([str(options.folder / "scaled"), kind, str(count)])
            times = best_times(workload, {NATIVE: Tool([]), "tallis": tool}, options.rounds)
            added.append(times["tallis"] - times[NATIVE])
        print_row(kind, [f"{size:,}", *(f"{seconds:.2f} s" for seconds in added),
                         f"{added[1] / added[0]:.1f}"])


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, FileNotFoundError) as error:
        sys.exit(f"scaling.py: {error}")
