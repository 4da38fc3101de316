import json
import random
import sys
from pathlib import Path

import pandas
import pytest
from conftest import SOURCE, TALLIS, python, run, write

import tallis

SAMPLE = SOURCE / "tests/report/version-1.json"
TABLES = ["totals", "timeline", "regions", "functions", "lines", "calls"]
WORK = """
        import asyncio, multiprocessing, os, threading
        import tallis

        def flops(count):
            value = 1.0
            for _ in range(count):
                value = value + 0.5
"""


def regions_of(program):
    run(TALLIS, "stat", "--regions", "-e", "PAPI_DP_OPS", "--save", "run.json", sys.executable,
        write("program.py", WORK + program))
    return sorted((row["path"], row["calls"], row["inclusive"], row["exclusive"])
                  for row in tallis.load("run.json").regions)


def test_regions_nest_and_belong_to_their_threads_and_processes():
    assert regions_of("""
        inner = tallis.Region("inner é")(flops)
        assert tallis.regions_are_measured()
        inner(1000)
        tallis.Region("inner é").reset()
        with tallis.Region("outer"):
            flops(1)
            inner(10), inner(10)
        for worker in (threading.Thread(target=inner, args=[300]),
                       multiprocessing.get_context("fork").Process(target=inner, args=[400])):
            worker.start(), worker.join()""") == [
        ("inner é", 0, 0, 0), ("inner é", 1, 300, 300), ("inner é", 1, 400, 400),
        ("outer", 1, 21, 1), ("outer/inner é", 2, 20, 20)]


def test_the_regions_of_tasks_stay_apart():
    assert regions_of("""
        async def task(each):
            for _ in range(3):
                flops(each)
                await asyncio.sleep(0)

        async def main():
            await asyncio.gather(tallis.Region("a")(task)(1), tallis.Region("b")(task)(10))

        asyncio.run(main())""") == [("a", 4, 3, 3), ("b", 4, 30, 30)]


def test_regions_do_nothing_unless_asked():
    with tallis.Region("quiet") as region:
        assert not tallis.regions_are_measured()
    assert (region.name, list(Path().iterdir())) == ("quiet", [])


def test_a_crash_leaves_a_journal_whose_open_region_is_incomplete():
    python(WORK + """
        with tallis.Region("open"):
            tallis.Region("ended")(flops)(5)
            os._exit(0)""", TALLIS_EVENTS="PAPI_DP_OPS")
    [journal] = Path().glob("*.journal")
    for partial, shown in (False, None), (True, 5):
        assert [(row["state"], row["inclusive"])
                for row in tallis.load(journal, partial=partial).regions] == [
            ("incomplete", shown), ("counted", 5)]


def test_the_tables_of_a_profile_add_up():
    result = tallis.load(SAMPLE)
    totals, timeline, regions, functions, lines, calls = (
        pandas.DataFrame(getattr(result, table)) for table in TABLES)
    total = totals.set_index("event")["value"].to_dict()
    assert total["instructions"] == 601_160
    for table, column in (timeline, "value"), (functions, "self"), (lines, "self"):
        assert table.groupby("event")[column].sum().to_dict() == total
    assert set(regions["path"]) == {"solve", "solve/relax"}
    assert (set(calls["caller"]), set(calls["line"])) == ({"main"}, {19})
    hottest = lines[lines["event"] == "fp-operations"].nlargest(1, "self").iloc[0]
    assert list(hottest[["function", "inlining", "source", "line", "origin"]]) == [
        "main", "relax", "examples/marked.cpp", 10, "exact"]


def test_what_was_not_counted_is_never_a_number():
    run(TALLIS, "stat", "-r", 2, "-e", "system-calls,cycles", "--save", "tallis.json", "true")
    result = tallis.load(partial=True)
    assert [(row["event"], row["run"], row["value"] is None) for row in result.totals] == [
        ("system-calls", 0, False), ("system-calls", 1, False),
        ("cycles", 0, True), ("cycles", 1, True)]
    assert "Fix: " in result.totals[-1]["note"]
    assert [getattr(result, table) for table in TABLES[1:]] == [[]] * 5


def test_the_ranks_of_a_merged_job():
    for rank in 0, 1:
        run(TALLIS, "stat", "-e", "PAPI_DP_OPS", "--save", "job.json", sys.executable, "-Sc",
            "import os\nfor step in range(1000 * int(os.environ['PMI_RANK'])): step + 0.5",
            PMI_RANK=str(rank), PMI_SIZE="2")
    run(TALLIS, "report", "job.json", "-f", "json", "-o", "merged.json")
    result = tallis.load("merged.json")
    first, second = result.ranks
    assert (first["rank"], second["rank"], second["value"] - first["value"]) == (0, 1, 1000)
    assert result.totals[0]["value"] == first["value"] + second["value"]
    assert tallis.load("job.0.json").ranks == []


@pytest.mark.parametrize("change, cause", [
    (lambda text: text[:999], "truncated"),
    (lambda text: text.replace('"version":1', '"version":99'), "newer"),
    (lambda text: text.replace('"callee":[1]', '"callee":[7]'), "damaged"),
    (lambda text: "a,b\n", "not a"),
])
def test_a_bad_file_is_refused_with_its_cause(change, cause):
    with pytest.raises(tallis.Error, match=cause):
        tallis.load(write("bad.json", change(SAMPLE.read_text())))
    with pytest.raises(tallis.Error, match="No such file"):
        tallis.load("absent.json")


def test_whatever_loads_has_tables():
    chance = random.Random(1)
    text = SAMPLE.read_text()
    digits = [at for at, letter in enumerate(text) if letter.isdigit()]
    loaded = 0
    for _ in range(300):
        at = chance.choice(digits)
        Path("changed.json").write_text(text[:at] + chance.choice(["-1", "9", ""]) + text[at + 1:])
        try:
            result = tallis.load("changed.json")
        except tallis.Error:
            continue
        loaded += all(json.dumps(getattr(result, table)) for table in TABLES)
    assert 0 < loaded < 300
