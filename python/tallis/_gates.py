"""A test's budgets and baselines: what each counts, and when and how it is judged."""
import gc
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import pytest

from . import _baselines
from ._baselines import Counts
from ._counters import Counters
from ._error import Error
from ._options import Scope

# Counts travel in a report's properties, which also reach the controller of a parallel run.
PROPERTY = "tallis"
_SAVED = pytest.StashKey[dict[Path, dict[str, Counts]]]()

Judge = Callable[[Counts], list[str]]  # gives the faults


def baseline_folder(config: pytest.Config, start: Path) -> Path:
    """Without a configuration file, pytest's root moves with the folder that it is run from."""
    if config.inipath is not None:
        return config.rootpath
    found = (folder for folder in (start, *start.parents) if baseline_file(config, folder).exists())
    return next(found, config.rootpath if start.is_relative_to(config.rootpath) else start)


def baseline_file(config: pytest.Config, folder: Path) -> Path:
    return folder / str(config.getini("tallis_baselines"))


def saved_in(config: pytest.Config, path: Path) -> dict[str, Counts]:
    if _SAVED not in config.stash:
        config.stash[_SAVED] = dict[Path, dict[str, Counts]]()
    files = config.stash[_SAVED]
    if path not in files:
        files[path] = _baselines.read(path).get(_baselines.this_platform(), {})
    return files[path]


def _is_amount(value: object) -> bool:
    return isinstance(value, (int, float)) and 0 <= value < float("inf")


class Gate:
    """A block whose counts are judged once it has ended."""

    def __init__(self, gates: "Gates", events: list[str], scope: Scope, judge: Judge) -> None:
        self.counters = Counters(*events, scope=scope, method="exact")
        self.is_judged = False
        self._gates = gates
        self._judge = judge
        gates.made.append(self)

    def __enter__(self) -> Counters:
        __tracebackhide__ = True
        if self.counters.starts != 0:
            _fail_on(self.faults())
        self.is_judged = False
        self._gates.collect_garbage()
        self.counters.reset()
        return self.counters.__enter__()

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self.counters.__exit__()
        __tracebackhide__ = True
        if failure is None:
            self._gates.judge(required=[])

    def faults(self) -> list[str]:
        if self.is_judged:
            return []
        self.is_judged = True
        if self.counters.starts == 0:
            return ["a budget or a baseline counted nothing. Fix: put the work in a block, as in "
                    "`with tallis_budget(...):`, also where a mark cannot reach the test."]
        if self.counters.running:
            return ["the block of a budget or a baseline never ended. Fix: use it in a `with`."]
        readings = self.counters.read(partial=True)
        for reading in readings:
            if reading.missed is not None:
                return [f"{reading.name} is incomplete: {reading.missed}"]
            if reading.perturbed:
                return [f"{reading.name} is perturbed by exact counting, so it cannot have a "
                        "limit. Fix: use an exact event."]
        return self._judge({reading.name: int(reading.value) for reading in readings})


def _fail_on(faults: list[str]) -> None:
    __tracebackhide__ = True
    if faults:
        pytest.fail("\n".join(faults))


class Gates:
    """All of one test's gates. While any is counting, they neither collect garbage nor judge.

    To pause it for that would lose the work of its other threads and of its child processes.
    """

    def __init__(self, item: pytest.Item) -> None:
        self.made: list[Gate] = []
        self._item = item
        self._baseline_names: set[str] = set()

    def _are_counting(self) -> bool:
        return any(gate.counters.running for gate in self.made)

    def collect_garbage(self) -> None:
        """Or a collection that earlier tests made due would fall in the next block."""
        if not self._are_counting():
            gc.collect()

    def judge(self, required: list[Gate]) -> None:
        """Judges those that have counted, and the required ones even if they have not."""
        __tracebackhide__ = True
        if not self._are_counting():
            _fail_on([fault for gate in self.made if gate.counters.starts != 0 or gate in required
                      for fault in gate.faults()])

    def judge_all(self) -> None:
        __tracebackhide__ = True
        _fail_on([fault for gate in self.made for fault in gate.faults()])

    def stop(self) -> None:
        for gate in self.made:
            gate.counters.stop()
        self.made.clear()

    def budget(self, limits: Mapping[str, float] | None = None, /, *, scope: Scope = "process",
               **named: float) -> Gate:
        if limits is not None and not isinstance(limits, Mapping):
            raise Error("the budget names no event. Fix: write it as instructions=50_000.")
        budgets = {event.strip(): most for event, most in {**(limits or {}), **named}.items()}
        if not budgets or not all(map(_is_amount, budgets.values())):
            raise Error(f"the budget is {budgets}. Fix: give amounts, as in instructions=50_000.")

        def judge(counts: Counts) -> list[str]:
            if list(counts) != list(budgets):
                return [f"the budget is {budgets}. Fix: give each event an amount of its own."]
            self._item.user_properties.append(
                (PROPERTY, {"name": self._item.nodeid, "counts": counts}))
            return [f"{event} is {count:,}, over its budget of {budgets[event]:,}"
                    for event, count in counts.items() if count > budgets[event]]

        return Gate(self, list(budgets), scope, judge)

    def baseline(self, /, *events: str, tolerance: float = 0.02, name: str = "",
                 scope: Scope = "process") -> Gate:
        if not _is_amount(tolerance) or tolerance >= 1:
            raise Error(f"the tolerance is {tolerance!r}. Fix: give a share below 1, such as 0.02 "
                        "for 2%.")
        return Gate(self, list(events or ["instructions"]), scope,
                    lambda counts: self._judge_baseline(counts, name, tolerance))

    def _judge_baseline(self, counts: Counts, name: str, tolerance: float) -> list[str]:
        if name in self._baseline_names:
            return ["this test has two baselines of one name. Fix: give each a name=."]
        self._baseline_names.add(name)
        item, config = self._item, self._item.config
        folder = baseline_folder(config, item.path.parent)
        path = baseline_file(config, folder)
        key = "::".join(filter(None, [os.path.relpath(item.path, folder),
                                      item.nodeid.partition("::")[2], name and str(name)]))
        saved = saved_in(config, path).get(key, {})
        item.user_properties.append(
            (PROPERTY, {"name": key, "counts": counts, "file": str(path), "saved": saved}))
        if config.getoption("tallis_save"):
            return []
        if missing := [event for event in counts if event not in saved]:
            return [f"{path} has no baseline of {', '.join(missing)} for this test on "
                    f"{_baselines.this_platform()}. Fix: run pytest --tallis-save."]
        return [f"{event} is {count:,}, over its baseline of {saved[event]:,} by more than "
                f"{tolerance * 100:g}%. To accept that: pytest --tallis-save"
                for event, count in counts.items() if count > saved[event] * (1 + tolerance)]
