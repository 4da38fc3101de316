"""tallis report: each format, and files that it must refuse."""

import csv
import io
import json
import os
import re
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from conftest import HERE, HOSTILE, SOURCE, functions, line_with, load, run, save, tallis

CHECKSUM = "shop::checksum(int)"
FORMATS = ["table", "source", "html", "callgrind", "folded", "perfetto", "csv", "bencher", "json"]


def report(path, *words):
    return tallis("report", path, *words).stdout


def test_the_table_names_the_hottest_function_and_line(recorded):
    lines = report(recorded).splitlines()
    [function, line] = [lines[at + 2] for at, text in enumerate(lines)
                        if "instructions (exact)" in text]
    assert function.endswith(CHECKSUM)
    assert f"{functions(load(recorded))[CHECKSUM]['self'][0]:,}" in function
    assert f"shop.cpp:{line_with('// hottest')} " in line and "2654435761U" in line


def test_tables_can_be_chosen_and_narrowed(recorded):
    text = report(recorded, "--by", " Calls,inlined,,timeline", "--match", "RESTOCK", "-e", "LOADS")
    assert "main -> void shop::restock<long>(long)" in text and "checksum" not in text
    assert "Calls: loads" in text and "times are perturbed" in text
    assert "instructions, loads" in tallis("report", recorded, "-e", "stores", status=125).stderr


def test_source_is_shown_only_while_it_is_what_was_recorded(recorded):
    assert re.search(r"[\d,]{9} +\d+ +const unsigned mixed", report(recorded, "-f", "source"))
    result = load(recorded)
    paths = result["profile"]["sources"]["path"]
    paths[paths.index(str(HERE / "programs/shop.cpp"))] = "/elsewhere/src/shop.cpp"
    moved = save(result, "moved.json")
    os.mkdir("src")
    text = (HERE / "programs/shop.cpp").read_text()
    Path("src/shop.cpp").write_text(text, newline="\r\n")
    assert "const unsigned mixed" in report(moved, "-f", "source")
    Path("src/shop.cpp").write_text("\n" + text)
    assert "const unsigned mixed" not in report(moved, "-f", "source") + report(moved)


@pytest.mark.skipif(not shutil.which("callgrind_annotate"), reason="needs Valgrind")
@pytest.mark.parametrize("option, column", [("no", "self"), ("yes", "total")])
def test_callgrind_annotate_reads_the_same_counts(recorded, option, column):
    report(recorded, "-o", "out.callgrind")
    finished = run("callgrind_annotate", "--auto=no", "--show-percs=no", "--threshold=100",
                   f"--inclusive={option}", "out.callgrind")
    counts = {line.split(None, 2)[2]: [int(word.replace(",", "")) for word in line.split()[:2]]
              for line in finished.stdout.splitlines() if re.match(r" *[\d,]+ +[\d,]+ ", line)}
    result = load(recorded)
    assert finished.stderr == ""
    assert counts["PROGRAM TOTALS"] == [event["totals"][0] for event in result["events"]]
    for name in CHECKSUM, "void shop::restock<long>(long)":
        [found] = [value for key, value in counts.items() if name in key]
        assert found == functions(result)[name][column]


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind")
def test_callgrind_counts_the_same_in_each_of_the_programs_functions(shop, recorded):
    sys.path.insert(0, str(SOURCE / "bench"))
    import profiles
    run(*profiles.callgrind(Path("theirs"), *profiles.PLAIN_CALLGRIND).prefix, shop)
    ours, theirs = profiles.our_counts(recorded), profiles.callgrind_counts(Path("theirs"))
    own = [key for key in ours if key[1] == "main" or "shop::" in key[1]]
    assert len(own) == 4 and [ours[key] for key in own] == [theirs[key] for key in own]


def test_folded_stacks_add_up(recorded):
    stacks = dict(line.rsplit(" ", 1) for line in report(recorded, "-f", "folded").splitlines())
    assert sum(map(int, stacks.values())) == load(recorded)["events"][0]["totals"][0]
    assert max(stacks, key=lambda stack: int(stacks[stack])).endswith(";main;" + CHECKSUM)


def test_a_trace_has_counters_and_slices_that_nest(recorded):
    events = json.loads(report(recorded, "-f", "perfetto"), parse_float=Decimal)["traceEvents"]
    counts = [event["args"]["value"] for event in events if event["name"] == "instructions (exact)"]
    assert sum(counts) == load(recorded)["events"][0]["totals"][0]
    slices = sorted((event["ts"], -event["dur"]) for event in events if event["ph"] == "X")
    ends = []
    for begin, length in slices:
        ends = [end for end in ends if end > begin]
        assert not ends or begin - length <= ends[-1]
        ends.append(begin - length)
    assert len(slices) > 10


def test_csv_has_every_part(recorded):
    table = list(csv.DictReader(io.StringIO(report(recorded, "-f", "csv", "-e", "instructions"))))
    kinds = {row["kind"] for row in table}
    assert kinds == {"total", "function", "line", "inlined", "call", "interval"}
    own = [int(row["self"]) for row in table if row["kind"] == "function"]
    assert sum(own) == int(table[0]["total"])


def test_bencher_gets_intervals_and_no_perturbed_time(shop):
    tallis("stat", "--stable", "-r", 2, "-e", "loads,duration_time", "--save", "tallis.json", shop)
    benchmarks = json.loads(report("tallis.json", "-f", "bencher", "--name", "shop"))
    value = load()["events"][0]["totals"][0]
    measure = dict.fromkeys(["value", "lower_value", "upper_value"], value)
    assert benchmarks == {"shop": {"loads": measure}}


def test_names_stay_text(hostile):
    table = list(csv.reader(io.StringIO(report(hostile, "-f", "csv"))))
    assert {len(row) for row in table} == {13}
    assert "'" + HOSTILE + "?next" in {row[1] for row in table}
    assert not any(field.startswith("=") for row in table for field in row)
    assert list(json.loads(report(hostile, "-f", "bencher"))) == [HOSTILE]
    trace = json.loads(report(hostile, "-f", "perfetto"))
    assert HOSTILE + "\nnext" in {event["name"] for event in trace["traceEvents"]}
    assert "<img" not in report(hostile, "-f", "html")
    for form in "table", "folded", "callgrind":
        assert "\nnext" not in report(hostile, "-f", form)


def test_a_file_that_an_editor_has_saved_reads_the_same(recorded):
    result = {"later": [1], **load(recorded)}
    text = "\ufeff" + json.dumps(result, indent=2, sort_keys=True)
    Path("saved").write_text(text, newline="\r\n")
    assert report("saved", "-f", "json") == recorded.read_text()


@pytest.mark.parametrize("spoil, message", [
    (lambda text: text[:len(text) // 2], "is truncated"),
    (lambda text: text[:-3], "is truncated"),
    (lambda text: text[:9], "is truncated"),
    (lambda text: b"", "is empty"),
    (lambda text: b'{"traceEvents": []}', "not a Tallis result file"),
    (lambda text: b"PERFILE2" + bytes(100_000), "not a Tallis result file"),
    (lambda text: b"[" * 100_000, "not a Tallis result file"),
    (lambda text: text.decode().encode("utf-16"), "UTF-16"),
    (lambda text: text.replace(b'"version":1', b'"version":2'), "newer Tallis"),
    (lambda text: text.replace(b'"callee":[', b'"callee":[0,'), "`profile.calls.callee`"),
    (lambda text: text.replace(b'"events":[0,1]', b'"events":[0,7]'), "row that is not there"),
])
def test_a_bad_file_gets_a_clear_error(recorded, spoil, message):
    Path("bad").write_bytes(spoil(recorded.read_bytes()))
    for command in ["report", "bad"], ["compare", recorded, "bad"]:
        errors = tallis(*command, status=125).stderr
        assert message in errors and "'bad'" in errors and "Fix: " in errors


def test_an_endless_file_is_refused_and_a_result_is_not_overwritten(recorded):
    assert "not a Tallis result" in tallis("report", "/dev/zero", status=125).stderr
    assert "would replace" in tallis("report", recorded, "-o", recorded, status=125).stderr


def only_members_of(old, new):
    """A release may add members."""
    if isinstance(old, dict):
        return {name: only_members_of(value, new[name]) for name, value in old.items()}
    if isinstance(old, list):
        return [only_members_of(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("form", FORMATS)
def test_the_first_version_of_the_format_opens_in_every_view(form):
    path = HERE / "version-1.json"
    if form == "json":
        assert only_members_of(load(path), json.loads(report(path, "-f", form))) == load(path)
    else:
        assert ("main" if form == "folded" else "marked") in report(path, "-f", form)
