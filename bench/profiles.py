#!/usr/bin/python3
"""Times exact profiles and their reports, and sets each function's count beside callgrind's."""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import overhead
import workloads
from overhead import NATIVE, BenchmarkError, Tool, print_row
from workloads import Workload

FORMATS = ["table", "html", "callgrind", "folded", "perfetto", "csv"]
UNNAMED = "code without a symbol"
PLAIN_CALLGRIND = ["--compress-strings=no", "--compress-pos=no", "--separate-recs=1",
                   "--skip-plt=no", "--show-below-main=yes"]

Counts = Counter[tuple[str, str]]  # by object and function


def recorder(tallis: Path, output: Path, *options: str) -> Tool:
    record = ["record", "--method", "exact", "-e", "instructions", "-o", str(output)]
    return Tool([str(tallis), *record, *options, "--"])


def callgrind(output: Path, *options: str) -> Tool:
    return Tool(["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={output}", *options])


def key_of(path: str, name: str) -> tuple[str, str]:
    """The two tools cut up and name code without a symbol in different ways."""
    is_unnamed = re.search(r"^0x|\+0x|@plt$|^\[", name)
    return Path(path).name, UNNAMED if is_unnamed else name.split("@")[0]


def our_counts(path: Path) -> Counts:
    profile = json.loads(path.read_text())["profile"]
    table = profile["functions"]
    counts: Counts = Counter()
    for name, home, own in zip(table["name"], table["object"], table["self"]):
        counts[key_of(profile["objects"][home], name)] += own[0]
    return counts


def callgrind_counts(path: Path) -> Counts:
    counts: Counts = Counter()
    state = {"ob": "", "fn": ""}
    before = ""
    for line in path.read_text(errors="replace").splitlines():
        if line[:1].isdigit() and not before.startswith("calls="):
            counts[key_of(state["ob"], state["fn"])] += int(line.split()[1])
        elif line[:3] in ("ob=", "fn="):
            state[line[:2]] = line[3:]
        before = line
    return counts


def print_agreement(programs: dict[str, Workload], tallis: Path, scratch: Path) -> None:
    tools = [recorder(tallis, scratch / "ours", "--stable", "--flat"),
             callgrind(scratch / "theirs", *PLAIN_CALLGRIND)]
    for program, workload in programs.items():
        for tool in tools:
            overhead.run_once(workload, tool, overhead.children_cpu_seconds)
        ours, theirs = our_counts(scratch / "ours"), callgrind_counts(scratch / "theirs")
        shared = ours.keys() & theirs.keys()
        equal = sum(ours[key] == theirs[key] for key in shared)
        agreed = sum((ours & theirs).values()) / ours.total()
        print(f"\n{program}: {ours.total():,} here, {theirs.total():,} in callgrind; {agreed:.4%} "
              f"in the same function; {equal} of {len(shared)} shared functions are equal")
        keys = sorted(ours.keys() | theirs.keys(), key=lambda key: -abs(ours[key] - theirs[key]))
        for key in keys[:8]:
            print(f"{ours[key]:>16,} {theirs[key]:>16,}  {key[0]}: {key[1][:70]}")


def print_report_times(workload: Workload, tallis: Path, result: Path, rounds: int) -> None:
    overhead.run_once(workload, recorder(tallis, result), overhead.children_cpu_seconds)
    print(f"\ncc1plus's result has {result.stat().st_size / 1e6:.1f} MB.")
    commands = {name: ["report", str(result), "-f", name, "-o", "/dev/null"] for name in FORMATS}
    commands["compare"] = ["compare", str(result), str(result)]
    for name, words in commands.items():
        times = overhead.best_times(Workload([str(tallis), *words]), {NATIVE: Tool([])}, rounds)
        print_row(name, [f"{times[NATIVE]:.2f} s"])


def main(scratch: Path) -> None:
    parser = overhead.parser_for(__doc__)
    parser.add_argument("--tools", help="of flat, calls and callgrind (default: all)")
    parser.add_argument("--agreement", action="store_true", help="compare counts; time nothing")
    options = parser.parse_args()
    tallis, result = options.tallis, scratch / "result"
    sets = overhead.chosen_from(workloads.prepare(options.folder, options.small), options.programs)
    programs = {name: workload for chosen in sets for name, workload in chosen.items()}
    if options.agreement:
        print_agreement(programs, tallis, scratch)
        return
    tools = {"flat": recorder(tallis, result, "--flat"), "calls": recorder(tallis, result),
             "callgrind": callgrind(result, "--trace-children=yes")}
    tools = {name: tools[name] for name in overhead.pick(options.tools, list(tools))}
    tools = {NATIVE: Tool([]), **tools}
    print_row("program", list(tools))
    print_row("---", ["---:"] * len(tools))
    for chosen in sets:
        overhead.print_ratios(chosen, tools, options.rounds)
    if "cc1plus" in programs:
        print_report_times(programs["cc1plus"], tallis, result, options.rounds)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
    except (BenchmarkError, FileNotFoundError) as error:
        sys.exit(f"profiles.py: {error}")
