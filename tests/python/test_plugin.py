import json
import re
import sys
from pathlib import Path

import pytest
from conftest import run, write

from tallis import Error, _baselines

BASELINES = Path("tallis-baselines.json")
WORK = """
        import asyncio, os, unittest
        import pytest

        def flops(count):
            value = 1.0
            for _ in range(count):
                value = value + 0.5
"""


def outcomes(*options, status, **variables):
    output = run(sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "--strict-markers",
                 *options, status=status, **variables)
    return dict(re.findall(r"::test_(\S+) ([A-Z]+)", output)), output


def test_budgets():
    write("test_it.py", WORK + """
        @pytest.fixture
        def costly():
            flops(1000)

        @pytest.mark.tallis_budget(PAPI_DP_OPS=100)
        @pytest.mark.parametrize("count", [100, 101])
        def test_mark(costly, count):
            flops(count)

        @pytest.mark.parametrize("count", [100, 101])
        def test_block(tallis_budget, count):
            flops(1000)
            with tallis_budget({"PAPI_DP_OPS": 100}, system_calls=0, scope="thread"):
                flops(count)

        class Old(unittest.TestCase):
            @pytest.mark.tallis_budget(PAPI_DP_OPS=100)
            def test_unittest(self):
                flops(101)

        # pytest runs this one past any wrapper, which must not pass for a count of 0.
        class OldAsync(unittest.IsolatedAsyncioTestCase):
            @pytest.mark.tallis_budget(PAPI_DP_OPS=100)
            async def test_async(self):
                await asyncio.sleep(0)
                flops(101)

        @pytest.mark.tallis_budget(instructions=0)
        def test_own_failure():
            raise KeyError("its own")

        @pytest.mark.tallis_budget({"task-clock": 10**12, "loads": 10**12})
        def test_perturbed():
            pass

        @pytest.mark.tallis_budget(instructions=10**12)
        def test_incomplete():
            import subprocess, sys, time
            with subprocess.Popen([sys.executable, "-Suc", "print()\\nwhile 1: pass"],
                                  stdout=subprocess.PIPE) as child:
                child.stdout.readline()
                time.sleep(0.3)
                child.kill()

        @pytest.mark.tallis_budget(100)
        def test_no_event():
            pass

        @pytest.mark.tallis_budget({"loads,stores": 5})
        def test_list():
            pass

        def test_unmarked():
            pass""")
    results, output = outcomes(status=1)
    assert len(results) == 12
    assert [name for name in results if results[name] != "FAILED"] == [
        "mark[100]", "block[100]", "unmarked"]
    assert len(re.findall(r"^E .*PAPI_DP_OPS is 101, over its budget of 100", output, re.M)) >= 3
    for cause in ("KeyError: 'its own'", "task-clock is perturbed", "instructions is incomplete",
                  "names no event", "an amount of its own"):
        assert cause in output
    assert not BASELINES.exists()


def test_baselines():
    write("test_it.py", WORK + """
        COUNT = int(os.environ["COUNT"])

        @pytest.mark.tallis_baseline("PAPI_DP_OPS")
        def test_mark():
            flops(COUNT)

        def test_blocks(tallis_baseline):
            with tallis_baseline("PAPI_DP_OPS", name="loose", tolerance=0.5):
                flops(COUNT)
            with tallis_baseline("PAPI_DP_OPS", name="fixed", tolerance=0):
                flops(7)
            assert COUNT != 2000""")
    results, output = outcomes(status=1, COUNT="1000")
    assert set(results.values()) == {"FAILED"} and "Fix: run pytest --tallis-save" in output

    other = {"another python": {"test": {"loads": 1}}}
    BASELINES.write_text(json.dumps({"format": "tallis-baselines", "version": 1, "counts": other}))
    outcomes("--tallis-save", status=0, COUNT="1000")
    assert "+2.00%" in outcomes(status=0, COUNT="1020")[1]
    results, output = outcomes(status=1, COUNT="1021")
    assert results == {"mark": "FAILED", "blocks": "PASSED"}
    assert "1,021, over its baseline of 1,000 by more than 2%" in output

    outcomes("--tallis-save", status=1, COUNT="2000")
    assert _baselines.read(BASELINES) == {**other, _baselines.this_platform(): {
        "test_it.py::test_mark": {"PAPI_DP_OPS": 2000},
        "test_it.py::test_blocks::loose": {"PAPI_DP_OPS": 1000},
        "test_it.py::test_blocks::fixed": {"PAPI_DP_OPS": 7}}}

    BASELINES.write_text("<<<<<<< a merge")
    assert "cannot use the baselines" in outcomes("--tallis-save", status=4, COUNT="1")[1]
    assert BASELINES.read_text() == "<<<<<<< a merge"


def test_every_gate_is_judged():
    write("test_it.py", WORK + """
        tight = pytest.mark.tallis_budget(PAPI_DP_OPS=1)
        loose = pytest.mark.tallis_budget(PAPI_DP_OPS=100)

        @tight
        @loose
        def test_stacked():
            flops(2)

        @tight
        class TestClass:
            @loose
            def test_class(self):
                flops(3)

        @loose
        @pytest.mark.parametrize("count", [pytest.param(4, marks=tight), 5])
        def test_parameter(count):
            flops(count)

        def test_no_block(tallis_budget):
            tallis_budget(PAPI_DP_OPS=100)

        @pytest.mark.parametrize("count", [1, 6])
        def test_raises(tallis_budget, count):
            with pytest.raises(KeyError), tallis_budget(PAPI_DP_OPS=1):
                flops(count)
                raise KeyError

        def test_used_again(tallis_budget):
            gate = tallis_budget(PAPI_DP_OPS=1)
            for count in 7, 0:
                with pytest.raises(KeyError), gate:
                    flops(count)
                    raise KeyError

        def test_percent(tallis_baseline):
            tallis_baseline(tolerance=1)

        @pytest.mark.tallis_budget(instructions=1_000_000)
        @pytest.mark.parametrize("count", [1, 8])
        def test_nested(tallis_budget, count):
            with tallis_budget(instructions=500_000), tallis_budget(PAPI_DP_OPS=1):
                flops(count)

        def test_child_of_outer(tallis_budget):
            import subprocess, sys
            program = "input()\\nfor step in range(10_000): step + 0.5"
            with tallis_budget(PAPI_DP_OPS=9_999):
                with subprocess.Popen([sys.executable, "-Sc", program],
                                      stdin=subprocess.PIPE) as child:
                    with tallis_budget(PAPI_DP_OPS=0, scope="thread"):
                        pass
                    child.communicate(b"\\n")

        @pytest.fixture
        def unused(tallis_budget):
            return tallis_budget(PAPI_DP_OPS=1)

        def test_fixtures_gate(unused):
            pass""")
    results, output = outcomes(status=1)
    assert len(results) == 13 and results.pop("fixtures_gate") == "ERROR"
    assert [name for name in results if results[name] != "FAILED"] == [
        "parameter[5]", "raises[1]", "nested[1]"]
    assert set(re.findall(r"OPS is (\d), over its budget of 1$", output, re.M)) == set("234678")
    for cause in "counted nothing", "such as 0.02", "over its budget of 9,999":
        assert cause in output


def test_only_what_passes_every_phase_is_saved():
    write("test_it.py", WORK + """
        @pytest.fixture
        def broken():
            yield
            raise KeyError

        @pytest.mark.tallis_baseline("PAPI_DP_OPS")
        def test_teardown(broken):
            pass

        @pytest.fixture
        def around(tallis_baseline):
            with tallis_baseline("PAPI_DP_OPS"):
                yield

        @pytest.mark.parametrize("passes", [True, False])
        def test_around(around, passes):
            assert passes

        @pytest.mark.tallis_baseline("PAPI_DP_OPS", name="a")
        @pytest.mark.tallis_baseline("PAPI_DP_OPS", name="b")
        def test_two():
            pass""")
    outcomes("--tallis-save", status=1)
    assert list(_baselines.read(BASELINES)[_baselines.this_platform()]) == [
        "test_it.py::test_around[True]", "test_it.py::test_two::a", "test_it.py::test_two::b"]


def test_baselines_are_found_from_any_folder(tmp_path, monkeypatch):
    tests = tmp_path / "project/tests"
    tests.mkdir(parents=True)
    write(tests / "test_it.py", WORK + """
        COUNT = int(os.environ["COUNT"])

        @pytest.mark.tallis_baseline("PAPI_DP_OPS")
        def test_mark():
            flops(COUNT)""")
    for folder, count in (tests.parent, "10"), (tests, "20"):
        monkeypatch.chdir(folder)
        outcomes("--tallis-save", status=0, COUNT=count)
    monkeypatch.chdir(tmp_path)
    assert "over its baseline of 20 " in outcomes("project", status=1, COUNT="30")[1]
    [path] = tmp_path.rglob(BASELINES.name)
    assert _baselines.read(path)[_baselines.this_platform()] == {
        "tests/test_it.py::test_mark": {"PAPI_DP_OPS": 20}}


def test_the_file_as_editors_save_it():
    _baselines.update(BASELINES, {"test_é": {"loads": 5}})
    expected, text = _baselines.read(BASELINES), BASELINES.read_text()
    for encoding in "utf-8-sig", "utf-16":
        BASELINES.write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert _baselines.read(BASELINES) == expected
    for bad in "", "[]", "[" * 100_000, text.replace(": 5", ': "5"'), text.replace(": 1", ": 2"):
        BASELINES.write_text(bad)
        with pytest.raises(Error, match="Fix: "):
            _baselines.read(BASELINES)
