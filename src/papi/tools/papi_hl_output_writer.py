#!/usr/bin/env python3
"""Merges the files that PAPI's high-level calls wrote into papi_sum.json or papi.json."""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NOT_COUNTED = "<not counted>"
CPU_TIME = "perf::TASK-CLOCK"
TIMES = {"real_time_nsec": "Real time in s", CPU_TIME: "CPU time in s"}
RATES = {
    "PAPI_FP_INS": "MFLIPS/s",
    "PAPI_VEC_SP": "Single precision vector/SIMD instructions rate in M/s",
    "PAPI_VEC_DP": "Double precision vector/SIMD instructions rate in M/s",
    "PAPI_FP_OPS": "MFLOPS/s",
    "PAPI_SP_OPS": "Single precision MFLOPS/s",
    "PAPI_DP_OPS": "Double precision MFLOPS/s",
}


def load(source: Path) -> dict[str, Json]:
    """Each rank's report, by its number."""
    ranks = {}
    for path in sorted(source.glob("rank_*.json")):
        try:
            ranks[str(int(path.stem.removeprefix("rank_")))] = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            sys.exit(f"Cannot read {path}: {error}. Fix: move it away, or run the program again.")
    if not ranks:
        sys.exit(f"{source} holds no rank_*.json. Fix: name the folder with --source.")
    return ranks


def counts_of(visit: Json, reading: str = "region_value") -> Json:
    """The numbers of one reading of a visit to a region."""
    texts = {
        event: value[reading] if isinstance(value, dict) else value
        for event, value in visit.items()
        if event not in ("name", "parent_region_id")
    }
    return {event: text if text == NOT_COUNTED else int(text) for event, text in texts.items()}


def derived(counts: Json, perturbed: bool) -> Json:
    """Times in seconds, IPC and rates. Times taken under translation give no rate."""
    known = {event: value for event, value in counts.items() if isinstance(value, int)}
    result: Json = {}
    for event, value in counts.items():
        if event in TIMES and event in known:
            result[TIMES[event]] = round(value / 1e9, 6)
        elif event != "cycles":
            result[event] = value
    if known.get("PAPI_TOT_CYC") and "PAPI_TOT_INS" in known:
        result["IPC"] = round(known["PAPI_TOT_INS"] / known["PAPI_TOT_CYC"], 2)
    if perturbed:
        result["Times"] = "perturbed by exact counting, so no rate is given"
    elif known.get("real_time_nsec"):
        for event in RATES.keys() & known.keys():
            result[RATES[event]] = round(1e3 * known[event] / known["real_time_nsec"], 2)
    return result


def is_perturbed(report: Json) -> bool:
    return bool(report.get("times_perturbed") == "true")


def derived_visit(visit: Json, perturbed: bool) -> Json:
    result = {"name": visit["name"], **derived(counts_of(visit), perturbed)}
    if isinstance(visit["cycles"], dict):
        for reading in sorted(visit["cycles"].keys() - {"region_value"}):
            result[reading] = derived(counts_of(visit, reading), perturbed)
    return result


def detail(ranks: dict[str, Json], raw: bool) -> Json:
    if not raw:
        for report in ranks.values():
            for thread in report["threads"].values():
                for number, visit in thread["regions"].items():
                    thread["regions"][number] = derived_visit(visit, is_perturbed(report))
    return {"ranks": {rank: {"threads": report["threads"]} for rank, report in ranks.items()}}


def spread(values: list[Any], instant: bool) -> Any:
    """Instant values do not add up, so they have no total."""
    if NOT_COUNTED in values:
        return NOT_COUNTED
    if len(values) == 1:
        return values[0]
    figures = {"min": min(values), "median": statistics.median(values), "max": max(values)}
    return figures if instant else {"total": sum(values), **figures}


def summarize(threads: dict[tuple[str, str], list[Json]], report: Json, raw: bool) -> Json:
    """One region, from its visits in each rank and thread."""
    visits = [visit for some in threads.values() for visit in some]
    kinds = report["event_definitions"]
    counts = {
        event: spread([visit.get(event, NOT_COUNTED) for visit in visits],
                      kinds.get(event, {}).get("type") == "instant")
        for event in visits[0]
    }
    if raw:
        result = {"region_count": len(visits), **counts}
    else:
        totals = {event: value.get("total", value) if isinstance(value, dict) else value
                  for event, value in counts.items()}
        # Threads run side by side, so the region lasts as long as in the slowest.
        totals["real_time_nsec"] = max(sum(visit["real_time_nsec"] for visit in some)
                                       for some in threads.values())
        result = {"Region count": len(visits), **derived(totals, is_perturbed(report))}
    if len(threads) > 1:
        result["Number of ranks"] = len({rank for rank, _ in threads})
        result["Number of threads per rank"] = len(threads) // result["Number of ranks"]
    return result


def summary(ranks: dict[str, Json], raw: bool) -> Json:
    regions: dict[str, dict[tuple[str, str], list[Json]]] = defaultdict(lambda: defaultdict(list))
    for rank, report in ranks.items():
        for number, thread in report["threads"].items():
            for visit in thread["regions"].values():
                regions[visit["name"]][rank, number].append(counts_of(visit))
    worst = max(ranks.values(), key=is_perturbed)
    return {name: summarize(threads, worst, raw) for name, threads in regions.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", "--source_dir", type=Path, default="papi_hl_output",
                        help="the folder of the files (%(default)s)")
    parser.add_argument("--format", choices=["json"], default="json")
    parser.add_argument("--type", choices=["summary", "detail"], default="summary",
                        help="one entry for each region, or for each visit (%(default)s)")
    parser.add_argument("--notation", choices=["derived", "raw"], default="derived",
                        help="with seconds, IPC and rates, or as counted (%(default)s)")
    options = parser.parse_args()
    merge = detail if options.type == "detail" else summary
    target = "papi.json" if options.type == "detail" else "papi_sum.json"
    try:
        text = json.dumps(merge(load(options.source), options.notation == "raw"), indent=4)
        print(text)
        Path(target).write_text(text + "\n")
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        sys.exit(f"{options.source} holds a file that is no high-level report ({error!r}). "
                 "Fix: move it away.")
    except OSError as error:
        sys.exit(f"Cannot write {target}: {error}. Fix: run this in a folder that is yours.")


if __name__ == "__main__":
    main()
