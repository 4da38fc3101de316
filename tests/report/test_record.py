"""tallis record: exact and sampled profiles, and the file that it writes."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from conftest import (calls_of, functions, line_with, load, record, record_exactly, rows, run,
                      tallis)

CHECKSUM = "shop::checksum(int)"
RESTOCK = "void shop::restock<long>(long)"


@pytest.fixture
def can_sample():
    finished = tallis("stat", "-x,", "-e", "perf:::cpu-clock", "true")
    if "<not supported>" in finished.stderr:
        pytest.skip(finished.stderr)


def total(result, event=0):
    return result["events"][event]["totals"][0]


def test_the_parts_add_up_to_stats_total(shop, recorded):
    result = load(recorded)
    tallis("stat", "--stable", "-e", "instructions,loads", "--save", "stat.json", shop)
    assert result["events"] == load("stat.json")["events"]
    for column, event in enumerate(result["events"]):
        for table in result["profile"]["functions"], result["profile"]["frames"]:
            assert sum(counts[column] for counts in table["self"]) == event["totals"][0]
        assert sum(counts[column] for counts in result["timeline"]["counts"]) == event["totals"][0]


def test_functions_have_calls_and_totals_with_recursion_once(recorded):
    result = load(recorded)
    found, calls = functions(result), calls_of(result)
    assert (found[CHECKSUM]["calls"], found[RESTOCK]["calls"]) == (61, 10)
    assert found[CHECKSUM]["self"][1] == 1_005_100 + 61  # one for each round, and each return
    descend = found["shop::descend(int)"]
    below = calls["shop::descend(int)", CHECKSUM]
    assert (descend["calls"], below["calls"]) == (51, 51)
    assert descend["total"][0] == descend["self"][0] + below["total"][0]
    assert calls["main", CHECKSUM]["line"] == line_with("// calls")
    assert calls["main", "puts@plt"]["calls"] == 1
    assert not any(caller.endswith("@plt") for caller, _ in calls)


def test_the_hottest_line_is_in_an_inlined_function(recorded):
    profile = load(recorded)["profile"]
    line = max(rows(profile["lines"]), key=lambda row: row["self"][0])
    inlining = rows(profile["inlinings"])[line["inlining"]]
    assert (line["line"], inlining["line"]) == (line_with("// hottest"), line_with("// inlines"))
    assert profile["inlined_names"][inlining["name"]] == "shop::scramble(unsigned int)"


@pytest.mark.parametrize("flags", [["-gdwarf-4", "-no-pie"], ["-gsplit-dwarf"], ["-static", "-gz"]])
def test_other_ways_to_build_give_the_same_line(build, flags):
    record_exactly("--flat", build("shop.cpp", *flags))
    text = tallis("report", "--by", "lines", "-n", 1).stdout
    assert f"shop.cpp:{line_with('// hottest')} " in text and "scramble" in text


def test_stripped_functions_stay_apart_and_a_debugging_file_names_them(shop, recorded):
    run("objcopy", "--only-keep-debug", shop, "shop.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=shop.debug", shop, "shop")
    expected = functions(load(recorded))[CHECKSUM]["self"][:1]
    assert functions(record_exactly("./shop"))[CHECKSUM]["self"] == expected
    os.remove("shop.debug")
    [address] = re.findall(r"0*(\w+) T _ZN4shop8checksum", run("nm", shop).stdout)
    assert functions(record_exactly("./shop"))[f"shop+0x{address}"]["self"] == expected


def test_a_stripped_static_program_keeps_its_functions_apart(build):
    program = build("shop.cpp", "-static")
    expected = functions(record_exactly(program))[CHECKSUM]["self"]
    run("objcopy", "--strip-all", program, "shop")
    assert "GNU_EH_FRAME" not in run("readelf", "--segments", "shop").stdout
    [address] = re.findall(r"0*(\w+) T _ZN4shop8checksum", run("nm", program).stdout)
    assert functions(record_exactly("./shop"))[f"shop+0x{address}"]["self"] == expected


@pytest.mark.parametrize("event, rounds", [("exact:::instructions", 1000), ("cpu-clock", 10**8)])
def test_unloaded_libraries_and_generated_code_have_names(build, request, event, rounds):
    if event == "cpu-clock":
        request.getfixturevalue("can_sample")
    libraries = [word for name in ["first", "second"]
                 for word in (build("loader.c", "-shared", "-fPIC", f"-DNAME={name}"), name)]
    os.remove(tallis("record", "-e", event, build("loader.c"), rounds, *libraries).stdout.strip())
    found = functions(load())
    assert {"first", "second", "JS:hot <loop>"} <= found.keys() and "replaced" not in found
    if event != "cpu-clock":
        assert found["first"]["self"] == found["second"]["self"]
        assert found["JS:hot <loop>"]["self"] == [2001]


def test_a_deleted_program_keeps_its_counts(shop):
    shutil.copy(shop, "gone")
    result = record_exactly("sh", "-c", "./gone; rm gone")
    assert functions(result)["[gone]"]["self"][0] > 10**7
    assert "could not be read" in result["notes"][0]


def test_samples_follow_children_and_their_calls(shop, can_sample):
    result = record("-e", "cpu-clock,page-faults", "sh", "-c", f"{shop} 400 & {shop} 400; wait")
    found = functions(result)
    assert max(found, key=lambda name: found[name]["self"][0]) == CHECKSUM
    assert 0.5 < sum(row["self"][0] for row in found.values()) / total(result) < 1.1
    assert sum(faults for _, faults in result["profile"]["functions"]["self"]) == total(result, 1)
    into = [row["total"][0] for (_, callee), row in calls_of(result).items() if callee == CHECKSUM]
    assert sum(into) > 0.9 * found[CHECKSUM]["self"][0]
    assert "(sampled)" in tallis("report").stdout


def test_a_preset_that_is_a_sum_has_a_profile_and_a_clock_has_a_note(shop):
    result = record_exactly("-e", "PAPI_LST_INS,duration_time,loads,stores", shop)
    assert result["profile"]["events"] == [0, 2, 3] and "duration_time" in result["notes"][0]
    counts = result["profile"]["functions"]["self"]
    assert all(both == loads + stores for both, loads, stores in counts)


def test_a_crash_keeps_the_profile(shop):
    result = record_exactly(shop, 10, "abort", status=-signal.SIGABRT)
    assert result["runs"][0]["signal"] == signal.SIGABRT
    assert functions(result)[RESTOCK]["calls"] == 10


def test_an_incomplete_count_is_labelled_or_refused():
    result = record_exactly("sh", "-c", "sh -c 'while :; do :; done' & sleep 0.2; kill -9 $!; wait")
    assert result["events"][0]["state"] == "incomplete"
    assert "(exact, incomplete)" in tallis("report").stdout
    for form in "folded", "callgrind", "bencher", "perfetto":
        assert "no complete count" in tallis("report", "-f", form, status=125).stderr


def test_repeats_read_the_same_input_and_print_once():
    Path("input").write_text("text\n")
    with open("input") as stdin:
        assert tallis("record", "--stable", "-r", 3, "cat", stdin=stdin).stdout == "text\n"
    assert len(load()["runs"]) == 3 and max(load()["events"][0]["totals"]) - total(load()) < 200
    with subprocess.Popen(["echo", "text"], stdout=subprocess.PIPE) as pipe:
        result = record_exactly("-r", 3, "cat", stdin=pipe.stdout)
    assert len(result["runs"]) == 1 and "used up its input" in result["notes"][0]


def test_no_earlier_file_is_lost():
    first = record_exactly("true")
    tallis("record", "no-such-program", status=127)
    tallis("record", "-e", "no-such-event", "true", status=125)
    assert load() == first
    record_exactly("false", status=1)
    assert load("tallis.json.old") == first and len(os.listdir()) == 2


@pytest.mark.parametrize("output", ["no/such/folder", ".", ""])
def test_a_file_that_cannot_be_written_is_refused_before_the_run(output):
    assert "cannot write" in tallis("record", "-o", output, "touch", "ran", status=125).stderr
    assert os.listdir() == []


def test_a_result_whose_folder_has_gone_goes_elsewhere(tmp_path):
    os.mkdir("folder")
    message = tallis("record", "--method", "exact", "-o", "folder/out", "rm", "-r", "folder",
                     status=125, TMPDIR=tmp_path).stderr
    assert total(load(message.split()[-1])) > 0


def test_ranks_write_files_of_their_own():
    tallis("record", "--method", "exact", "true", PMI_RANK=3, PMI_SIZE=4)
    assert load("tallis.3.json")["rank"] == {"number": 3, "size": 4, "job": ""}
