"""Budgets and saved baselines for pytest. They count exactly, so the runner's load is no matter."""
import gc
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pytest

from . import _baselines
from ._baselines import Counts
from ._counters import Counters
from ._error import Error
from ._options import Scope

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

_Hook = Callable[[pytest.Item], None]

# Counts travel in a report's properties, which also reach the controller of a parallel run.
_PROPERTY = "tallis"
_SAVED = pytest.StashKey[dict[str, Counts]]()
_MARKED = pytest.StashKey[list["Gate"]]()
_NAMES = pytest.StashKey[set[str]]()


class Gate:
    """A block whose counts are judged as it ends."""

    def __init__(self, events: list[str], scope: Scope, judge: Callable[[Counts], None]) -> None:
        self.counters = Counters(*events, scope=scope, method="exact")
        self._judge = judge

    def __enter__(self) -> Counters:
        gc.collect()  # or a collection that earlier tests made due would fall in this block
        self.counters.reset()
        return self.counters.__enter__()

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self.counters.__exit__()
        __tracebackhide__ = True
        if failure is None:
            self.check()

    def check(self) -> None:
        __tracebackhide__ = True
        if self.counters.starts == 0:
            pytest.fail("the marked test was not counted. Fix: use the fixture in place of the "
                        "mark.", pytrace=False)
        readings = self.counters.read(partial=True)
        for reading in readings:
            if reading.missed is not None:
                pytest.fail(f"{reading.name} is incomplete: {reading.missed}", pytrace=False)
            if reading.perturbed:
                pytest.fail(f"{reading.name} is perturbed by exact counting, so it cannot have a "
                            "limit. Fix: use an exact event.", pytrace=False)
        self._judge({reading.name: int(reading.value) for reading in readings})


def _require_within(counts: Counts, limits: Mapping[str, float], say: Callable[[str], str]) -> None:
    __tracebackhide__ = True
    faults = [f"{event} is {count:,}, {say(event)}"
              for event, count in counts.items() if count > limits[event]]
    if faults:
        pytest.fail("\n".join(faults))


def _is_amount(value: object) -> bool:
    return isinstance(value, (int, float)) and 0 <= value < float("inf")


def _budget(item: pytest.Item, limits: Mapping[str, float] | None = None, /, *,
            scope: Scope = "process", **named: float) -> Gate:
    if limits is not None and not isinstance(limits, Mapping):
        raise Error("the budget names no event. Fix: write it as instructions=50_000.")
    budgets = {event.strip(): most for event, most in {**(limits or {}), **named}.items()}
    if not budgets or not all(map(_is_amount, budgets.values())):
        raise Error(f"the budget is {budgets}. Fix: give amounts, as in instructions=50_000.")

    def judge(counts: Counts) -> None:
        __tracebackhide__ = True
        item.user_properties.append((_PROPERTY, {"name": item.nodeid, "counts": counts}))
        _require_within(counts, budgets, lambda event: f"over its budget of {budgets[event]:,}")

    gate = Gate(list(budgets), scope, judge)
    if [reading.name for reading in gate.counters.read()] != list(budgets):
        raise Error(f"the budget is {budgets}. Fix: give each event an amount of its own.")
    return gate


def _baseline(item: pytest.Item, /, *events: str, tolerance: float = 0.02, name: str = "",
              scope: Scope = "process") -> Gate:
    if not _is_amount(tolerance):
        raise Error(f"the tolerance is {tolerance!r}. Fix: give a share, such as 0.02 for 2%.")
    key = f"{item.nodeid}::{name}" if name else item.nodeid

    def judge(counts: Counts) -> None:
        __tracebackhide__ = True
        if key in item.stash[_NAMES]:
            pytest.fail("this test has two baselines of one name. Fix: give each a name=.")
        item.stash[_NAMES].add(key)
        item.user_properties.append((_PROPERTY, {"name": key, "counts": counts, "baseline": True}))
        if item.config.getoption("tallis_save"):
            return
        saved = item.config.stash[_SAVED].get(key, {})
        if missing := [event for event in counts if event not in saved]:
            pytest.fail(f"{_path(item.config)} has no baseline of {', '.join(missing)} for this "
                        f"test on {_baselines.this_platform()}. Fix: run pytest --tallis-save.",
                        pytrace=False)
        _require_within(counts, {event: saved[event] * (1 + tolerance) for event in counts},
                        lambda event: f"over its baseline of {saved[event]:,} by more than "
                                      f"{tolerance * 100:g}%. To accept that: pytest --tallis-save")

    return Gate(list(events or ["instructions"]), scope, judge)


_GATES: dict[str, Callable[..., Gate]] = {"tallis_budget": _budget, "tallis_baseline": _baseline}


@pytest.fixture
def tallis_budget(request: pytest.FixtureRequest) -> Callable[..., Gate]:
    """`with tallis_budget(instructions=50_000):` fails if the block takes more."""
    return lambda *arguments, **keywords: _budget(request.node, *arguments, **keywords)


@pytest.fixture
def tallis_baseline(request: pytest.FixtureRequest) -> Callable[..., Gate]:
    """`with tallis_baseline():` fails if the block takes more than --tallis-save last saw."""
    return lambda *arguments, **keywords: _baseline(request.node, *arguments, **keywords)


def _path(config: pytest.Config) -> Path:
    return config.rootpath / str(config.getini("tallis_baselines"))


class _Reporter:
    """Gathers the counts of a run, to show them and to save them."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._counted: list[dict[str, Any]] = []
        self._to_save: dict[str, Counts] = {}
        self._ending = ""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for key, entry in report.user_properties:
            if report.when == "call" and key == _PROPERTY and isinstance(entry, dict):
                self._counted.append(entry)
                if report.passed and "baseline" in entry and self._config.getoption("tallis_save"):
                    self._to_save[entry["name"]] = entry["counts"]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._to_save or hasattr(self._config, "workerinput"):
            return
        try:
            _baselines.update(_path(self._config), self._to_save)
            self._ending = f"baselines saved in {_path(self._config)}: {len(self._to_save)}"
        except (Error, OSError) as error:
            self._ending = f"the baselines were not saved: {error}"
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        if self._counted:
            terminalreporter.section("counts")
        for entry in self._counted:
            saved = self._config.stash[_SAVED].get(entry["name"], {}) if "baseline" in entry else {}
            for event, count in entry["counts"].items():
                change = f"{count / saved[event] - 1:+.2%}" if saved.get(event) else ""
                terminalreporter.line(f"{count:>16,} {event:<16} {change:>8}  {entry['name']}")
        if self._ending:
            terminalreporter.line(self._ending)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tallis").addoption("--tallis-save", action="store_true",
                                        help="save the counts of passing tests as their baselines")
    parser.addini("tallis_baselines", "the file of baselines, from the root folder",
                  default="tallis-baselines.json")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "tallis_budget(EVENT=MOST, ...): fail a dearer test")
    config.addinivalue_line("markers", "tallis_baseline(*events, tolerance=0.02): fail a test that "
                                       "takes more than --tallis-save last saw")
    try:
        config.stash[_SAVED] = _baselines.read(_path(config)).get(_baselines.this_platform(), {})
    except Error as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(_Reporter(config))


def pytest_runtest_setup(item: pytest.Item) -> None:
    item.stash[_NAMES] = set[str]()


def _around_call(**order: bool) -> Callable[[_Hook], _Hook]:
    return cast(Callable[[_Hook], _Hook], pytest.hookimpl(specname="pytest_runtest_call", **order))


# Only the test's own function is wrapped, so pytest and the fixtures are not counted.
@_around_call(tryfirst=True)
def pytest_wrap_marked_test(item: pytest.Item) -> None:
    gates = item.stash[_MARKED] = [
        make(item, *mark.args, **mark.kwargs)
        for name, make in _GATES.items() if (mark := item.get_closest_marker(name))]
    if gates and isinstance(item, pytest.Function):
        function = item.obj
        item.addfinalizer(lambda: setattr(item, "obj", function))
        for gate in gates:
            item.obj = gate.counters(item.obj)
        gc.collect()


@_around_call(trylast=True)
def pytest_judge_marked_test(item: pytest.Item) -> None:
    __tracebackhide__ = True
    for gate in item.stash[_MARKED]:
        gate.check()
