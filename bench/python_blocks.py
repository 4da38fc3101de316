#!/usr/bin/env python3
"""What Python's blocks cost: the time that each adds, and the instructions that it counts."""
import argparse
import os
import subprocess
import sys
import threading
import timeit
from collections.abc import Callable

import tallis

BATCH = 1000
ROUNDS = 100
TARGET_NS = 2000


def nothing() -> None:
    pass


def nanoseconds(statement: str, **names: object) -> float:
    return min(timeit.repeat(statement, globals=names, number=BATCH, repeat=ROUNDS)) / BATCH * 1e9


def own_count(counters: tallis.Counters, work: Callable[[], None]) -> float:
    for _ in range(100):
        counters.reset()
        work()
    return counters["instructions"]


def show(name: str, time: float, count: float | None = None) -> None:
    print(f"{name:<46}{time:>8.0f} ns" + (f"{count:>8} instructions" if count else ""), flush=True)


def time_block(name: str, scope: tallis.Scope) -> float:
    counters = tallis.Counters("instructions", scope=scope)

    def block() -> None:
        with counters:
            pass

    time = nanoseconds("with counters: pass", counters=counters)
    show(name, time, own_count(counters, block))
    return time


def time_counters() -> None:
    default = time_block("with counters", "process")
    time_block('with counters, scope="thread"', "thread")
    counters = tallis.Counters("instructions")
    decorated = counters(nothing)
    show("a decorated call", nanoseconds("call()", call=decorated), own_count(counters, decorated))
    show('with tallis.Counters("instructions")',
         nanoseconds('with tallis.Counters("instructions"): pass', tallis=tallis))
    show('counters["instructions"]', nanoseconds('counters["instructions"]', counters=counters))

    done = threading.Event()
    for _ in range(4):
        threading.Thread(target=done.wait, daemon=True).start()
    time_block("with counters, beside 4 idle threads", "process")
    done.set()
    print(f"the first is {'within' if default <= TARGET_NS else 'OVER'} its {TARGET_NS} ns")


def time_regions() -> None:
    state = "counted" if tallis.regions_are_measured() else "with nothing counting"
    region = tallis.Region("work")
    show(f"with region, {state}", nanoseconds("with region: pass", region=region))
    show(f'with tallis.Region("work"), {state}',
         nanoseconds('with tallis.Region("work"): pass', tallis=tallis))
    show(f"a decorated call, {state}", nanoseconds("call()", call=region(nothing)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--regions", action="store_true", help="time only the regions")
    only_regions = parser.parse_args().regions
    time_regions()
    if not only_regions:
        counting = {**os.environ, "TALLIS_EVENTS": "instructions", "TALLIS_OUTPUT": os.devnull}
        subprocess.run([sys.executable, __file__, "--regions"], env=counting, check=True)
        time_counters()


if __name__ == "__main__":
    main()
