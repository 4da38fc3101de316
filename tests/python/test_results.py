import json
import random
import sys
import time
from pathlib import Path

import pandas
import pytest
from conftest import SOURCE, TALLIS, run, write

import tallis

SAMPLE = SOURCE / "tests/report/version-1.json"
TABLES = ["totals", "timeline", "regions", "functions", "lines", "calls"]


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
    assert tallis.load("job.json").ranks == result.ranks


def test_a_name_stands_for_the_newer_of_a_file_and_its_ranks():
    def save(**variables):
        run(TALLIS, "stat", "-e", "system-calls", "--save", "job.json", "true", **variables)

    save()
    time.sleep(1.1)  # a file's start is kept in seconds
    for rank in 0, 1:
        save(PMI_RANK=str(rank), PMI_SIZE="2")
    assert [row["rank"] for row in tallis.load("job.json").ranks] == [0, 1]
    time.sleep(1.1)
    save()
    assert tallis.load("job.json").ranks == []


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
