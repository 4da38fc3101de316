#!/usr/bin/env python3
"""Times PAPI's calls on Tallis and on Debian's PAPI, in turns, with one binary."""

import argparse
import os
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

REFERENCE = Path(__file__).resolve().parents[2] / "tests/papi/reference.py"

Times = dict[str, list[float]]


def run(program: Path, part: str, libraries: Path, times: Times) -> None:
    environment = {**os.environ, "LD_LIBRARY_PATH": str(libraries)}
    output = subprocess.check_output([program, part], env=environment, text=True)
    for line in output.splitlines():
        name, nanoseconds = line.split("\t")
        times[name].append(float(nanoseconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("build", type=Path, help="Tallis's build folder")
    options = parser.parse_args()
    prefix = subprocess.check_output([REFERENCE, options.build / "papi-reference"], text=True)
    peer = next(Path(prefix.strip()).glob("lib/*/libpapi.so")).parent

    ours: Times = defaultdict(list)
    theirs: Times = defaultdict(list)
    for part, rounds in [("init", 21), ("software", 5), ("exact", 5)]:
        for _ in range(rounds):
            run(options.program, part, options.build / "lib", ours)
            if part != "exact":
                run(options.program, part, peer, theirs)

    print(f"{'median ns':58}{'Tallis':>10}{'PAPI 7.0':>12}{'ratio':>8}")
    for name, times in ours.items():
        own = statistics.median(times)
        row = f"{name:58}{own:10.0f}"
        if name in theirs:
            other = statistics.median(theirs[name])
            row += f"{other:12.0f}{other / own:8.1f}"
        print(row)


if __name__ == "__main__":
    main()
