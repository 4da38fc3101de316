"""Suites that others wrote give the same verdicts under `tallis stat` as they do natively."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from runner import as_command, installed, native, slow


def cpython_verdicts(run_command, module, patterns):
    report = Path(f"{run_command.__name__}.xml").resolve()
    command = ["python3", "-B", "-m", "test", "--junit-xml", report, module,
               *(f"--match={pattern}" for pattern in patterns.split())]
    run = run_command(command, timeout=1500)
    assert report.exists(), run
    outcomes = {"failure", "error", "skipped"}
    return {case.get("name"): [child.tag for child in case if child.tag in outcomes]
            for case in ElementTree.parse(report).iter("testcase")}


CPYTHON_SAMPLES = {
    "test_signal": "PosixTests RaiseSignalTest test_pthread_sigmask test_sigpending",
    "test_threading": "LockTests test_various_ops test_main_thread_after_fork*",
    "test_subprocess": "test_communicate test_cwd test_env test_preexec test_close_fds",
    "test_ctypes": "*test_callbacks* *test_errno* *test_functions*",
}


@pytest.mark.parametrize("part", ["sample", slow("whole")])
@pytest.mark.parametrize("module", CPYTHON_SAMPLES)
def test_cpython(module, part):
    patterns = CPYTHON_SAMPLES[module] if part == "sample" else ""
    if native([installed("python3"), "-B", "-c", "import test.test_signal"]).status != 0:
        pytest.skip("CPython's test suite is not installed")
    expected = cpython_verdicts(native, module, patterns)
    assert [] in expected.values(), "nothing passed natively"
    assert cpython_verdicts(as_command, module, patterns) == expected


QUICK_STRESSORS = {"cpu": 80, "sigsegv": 2000, "sigq": 2000, "fork": 50, "pthread": 200}
SLOW_STRESSORS = {
    **dict.fromkeys(["branch", "fp-error", "funccall", "funcret", "icache", "matrix", "nop",
                     "str", "vecmath", "vecwide", "atomic", "longjmp", "context"], 200),
    **dict.fromkeys(["signal", "sigabrt", "sigchld", "sigfd", "sigfpe", "sigio", "signest",
                     "sigpending", "sigpipe", "sigrt", "sigsuspend", "sigtrap", "timer"], 2000),
    **dict.fromkeys(["vfork", "exec", "spawn", "wait", "zombie"], 100),
}


@pytest.mark.parametrize("stressor", [*QUICK_STRESSORS, *map(slow, SLOW_STRESSORS)])
def test_stress_ng(stressor, nobody):
    """Without privilege, so that it cannot retune the machine."""
    operations = (QUICK_STRESSORS | SLOW_STRESSORS)[stressor]
    command = [installed("stress-ng"), f"--{stressor}=1", f"--{stressor}-ops={operations}",
               "--verify", "--timeout=5"]
    expected = native(command, **{name: nobody[name] for name in nobody.keys() - {"build"}})
    if expected.status != 0 or "skipp" in expected.errors:
        pytest.skip(f"it does not run here natively: {expected.errors}")
    run = as_command(command, events=["instructions"], timeout=120, **nobody)
    assert run.status == 0 and "skipp" not in run.errors, run.errors
    assert "successful run completed" in run.errors and "unsuccessful" not in run.errors
