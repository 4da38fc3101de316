"""Budgets and saved baselines for pytest. They count exactly, so the runner's load is no matter."""
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pytest

from . import _baselines
from ._baselines import Counts
from ._error import Error
from ._gates import PROPERTY, Gate, Gates, baseline_file, baseline_folder, saved_in

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

_Hook = Callable[[pytest.Item], object]

_GATES = pytest.StashKey[Gates]()
_MADE_IN_SETUP = pytest.StashKey[int]()
_PASSED = pytest.StashKey[bool]()

_MARKS: dict[str, Callable[..., Gate]] = {"tallis_budget": Gates.budget,
                                          "tallis_baseline": Gates.baseline}


@pytest.fixture
def tallis_budget(request: pytest.FixtureRequest) -> Callable[..., Gate]:
    """`with tallis_budget(instructions=50_000):` fails if the block takes more."""
    return cast(pytest.Item, request.node).stash[_GATES].budget


@pytest.fixture
def tallis_baseline(request: pytest.FixtureRequest) -> Callable[..., Gate]:
    """`with tallis_baseline():` fails if the block takes more than --tallis-save last saw."""
    return cast(pytest.Item, request.node).stash[_GATES].baseline


class _Reporter:
    """Gathers the counts of a run, to show them and to save them."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._counted: list[dict[str, Any]] = []
        self._passing: set[str] = set()
        self._to_save: dict[str, dict[str, Counts]] = {}
        self._endings: list[str] = []
        self._failed: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self._failed.add(report.nodeid)
        elif report.when == "call":
            self._passing.add(report.nodeid)
        if report.when != "teardown":
            return
        is_saved = (self._config.getoption("tallis_save") and report.nodeid in self._passing
                    and report.nodeid not in self._failed)
        for key, entry in report.user_properties:
            if key == PROPERTY and isinstance(entry, dict):
                self._counted.append(entry)
                if is_saved and "file" in entry:
                    self._to_save.setdefault(entry["file"], {})[entry["name"]] = entry["counts"]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput"):
            return
        for path, tests in self._to_save.items():
            try:
                _baselines.update(Path(path), tests)
                self._endings.append(f"baselines saved in {path}: {len(tests)}")
            except (Error, OSError) as error:
                self._endings.append(f"the baselines were not saved: {error}")
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        if self._counted:
            terminalreporter.section("counts")
        for entry in self._counted:
            saved = entry.get("saved", {})
            for event, count in entry["counts"].items():
                change = f"{count / saved[event] - 1:+.2%}" if saved.get(event) else ""
                terminalreporter.line(f"{count:>16,} {event:<16} {change:>8}  {entry['name']}")
        for ending in self._endings:
            terminalreporter.line(ending)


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
        saved_in(config, baseline_file(config, baseline_folder(config, config.rootpath)))
    except Error as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(_Reporter(config))


def _hook(name: str, **options: bool) -> Callable[[_Hook], _Hook]:
    return cast(Callable[[_Hook], _Hook], pytest.hookimpl(specname=name, **options))


@_hook("pytest_runtest_setup", tryfirst=True)
def pytest_make_gates(item: pytest.Item) -> None:
    item.stash[_GATES] = Gates(item)


# Only the test's own function is wrapped, so pytest and the fixtures are not counted.
@_hook("pytest_runtest_call", tryfirst=True)
def pytest_wrap_marked_test(item: pytest.Item) -> None:
    gates = item.stash[_GATES]
    item.stash[_MADE_IN_SETUP] = len(gates.made)
    marked = [_MARKS[mark.name](gates, *mark.args, **mark.kwargs)
              for mark in item.iter_markers() if mark.name in _MARKS]
    if marked and isinstance(item, pytest.Function):
        function = item.obj
        item.addfinalizer(lambda: setattr(item, "obj", function))
        for gate in marked:
            item.obj = gate.counters(item.obj)
        gates.collect_garbage()


# A fixture may yet use its own gates as it is torn down.
@_hook("pytest_runtest_call", trylast=True)
def pytest_judge_after_call(item: pytest.Item) -> None:
    __tracebackhide__ = True
    gates = item.stash[_GATES]
    gates.judge(required=gates.made[item.stash[_MADE_IN_SETUP]:])


@_hook("pytest_runtest_teardown", trylast=True)
def pytest_judge_after_teardown(item: pytest.Item) -> None:
    __tracebackhide__ = True
    if item.stash.get(_PASSED, False):
        item.stash[_GATES].judge_all()


@_hook("pytest_runtest_makereport", hookwrapper=True, tryfirst=True)
def pytest_follow_phases(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    item.stash[_PASSED] = report.when == "call" and report.passed
    if report.when == "teardown" and _GATES in item.stash:
        item.stash[_GATES].stop()
