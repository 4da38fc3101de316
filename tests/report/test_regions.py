"""Regions, from each interface, under the command and alone."""

import os
import signal
from pathlib import Path

import pytest

from conftest import BUILD, LINK, SOURCE, load, record_exactly, rows, run, tallis

EXACT = {"TALLIS_METHOD": "exact", "TALLIS_EVENTS": "PAPI_DP_OPS"}
NESTED = {"outer": (1, 1060, 1000, 1060, 1060), "inner": (3, 60, 60, 10, 30)}


@pytest.fixture(scope="module")
def marks(build):
    return build("marks.c", "-Wall", "-Werror", "-DLIKWID_PERFMON", f"-I{BUILD}/include",
                 f"-I{SOURCE}/include/tallis/likwid", *LINK, "-lpapi")


def regions(result):
    return rows(result["regions"]["rows"])


def figures(result):
    columns = ["inclusive", "exclusive", "minimum", "maximum"]
    return {row["name"]: (row["calls"], *(row[column][0] for column in columns))
            for row in regions(result)}


def stat(*command, events="PAPI_DP_OPS", **options):
    finished = tallis("stat", "--regions", "--method", "exact", "-e", events, "--save",
                      "tallis.json", *command, **options)
    return load(), finished


def test_nested_regions_have_calls_totals_and_ranges(marks):
    result, finished = stat(marks)
    assert figures(result) == NESTED
    assert [row["parent"] for row in regions(result)] == [-1, 0]
    assert "PAPI_DP_OPS (exact)" in finished.stderr and "1,060" in finished.stderr


def test_no_part_of_a_marker_is_counted(marks):
    assert figures(stat(marks, "empty", events="instructions")[0]) == {"empty": (1, 1, 1, 1, 1)}


def test_the_example_counts_from_cxx():
    result, _ = stat(BUILD / "tests/examples/example_marked")
    assert figures(result)["relax"] == (100, 200_000, 200_000, 2000, 2000)


def test_with_nothing_measuring_nothing_is_written(marks):
    assert run(marks).stderr == "" and os.listdir() == []


def test_the_variable_alone_gives_a_file(marks):
    run(marks, "move", LATE=1, **EXACT)
    [name] = os.listdir()
    assert figures(load(name)) == {**NESTED, "late": (1, 3, 3, 3, 3)}


def test_kernel_events_count_natively(marks):
    run(marks, TALLIS_EVENTS="duration_time", TALLIS_OUTPUT="tallis.json")
    outer, inner = regions(load())
    assert outer["inclusive"][0] == outer["exclusive"][0] + inner["inclusive"][0] > 0
    assert not load()["regions"]["events"][0]["perturbed"]


def test_threads_are_kept_apart_and_summed(marks):
    result, _ = stat(marks, "threads")
    workers = [row for row in regions(result) if row["name"] == "worker"]
    assert len({row["thread"] for row in workers}) == 3
    assert "region,worker,,,,3,PAPI_DP_OPS,,exact,21,21,7,7" in tallis("report", "-f", "csv").stdout


def test_memory_does_not_grow_with_threads_that_have_ended(marks):
    result, _ = stat(marks, "churn", events="duration_time")
    workers = [row for row in regions(result) if row["name"] == "worker"]
    assert sum(row["calls"] for row in workers) == 4200 and len(workers) < 4100


def test_recursion_is_one_row_and_counts_once(marks):
    assert figures(stat(marks, "recur")[0])["recur"] == (10000, 10000, 10000, 1, 10000)


def test_names_are_told_apart_by_their_text(marks):
    found = figures(stat(marks, "many")[0])
    assert [found[str(name)] for name in range(1500)] == [(2, 2, 2, 1, 1)] * 1500


def test_a_forked_child_has_regions_of_its_own(marks):
    assert figures(stat(marks, "fork")[0]) == {**NESTED, "child": (1, 5, 5, 5, 5)}
    run(marks, "fork", TALLIS_OUTPUT="alone.json", **EXACT)
    [child] = Path().glob("alone.*.json")
    assert figures(load("alone.json")) == NESTED and list(figures(load(child))) == ["child"]


def test_a_killed_program_keeps_what_was_counted(marks):
    run(marks, "kill", status=-signal.SIGKILL, **EXACT)
    [journal] = os.listdir()
    tallis("report", journal, "-f", "json", "-o", "saved.json")
    for result in load("saved.json"), stat(marks, "kill", status=-signal.SIGKILL)[0]:
        assert figures(result) == {**NESTED, "outer": (0, 1060, 1000, 0, 0)}
        assert [row["incomplete"] for row in regions(result)] == [True, False]
    assert "region,outer,,,,0,PAPI_DP_OPS,,exact,<not counted>" in tallis(
        "report", "-f", "csv").stdout
    assert "FAILED" in tallis("compare", "tallis.json", "tallis.json", "--fail-above",
                              "PAPI_DP_OPS=1%", status=1).stdout


def test_a_journal_passes_no_gate_and_hides_an_earlier_result(marks):
    run(marks, TALLIS_OUTPUT="run.json", **EXACT)
    run(marks, "kill", status=-signal.SIGKILL, TALLIS_OUTPUT="run.json", **EXACT)
    [journal] = Path().glob("*.journal")
    assert journal.name in tallis("report", "run.json", status=125).stderr
    run(marks, TALLIS_OUTPUT="run.json", **EXACT)
    assert "did not end normally" in tallis("compare", "run.json", journal, "--fail-above",
                                            "PAPI_DP_OPS@inner=1%", status=1).stdout


def test_a_region_that_exit_cuts_short_says_so(marks):
    result, finished = stat(marks, "exit")
    assert figures(result)["outer"][:3] == (0, 1065, 1005)
    assert "'outer' never ended" in finished.stderr


def test_an_end_without_a_beginning_is_named(marks):
    assert "'stray' was ended where it was not open" in stat(marks, "stray", status=8)[1].stderr


def test_papis_high_level_calls_are_the_same_regions(marks):
    result, _ = stat(marks, "papi")
    assert figures(result)["papi"] == (1, 4, 4, 4, 4) and regions(result)[-1]["parent"] == 0
    assert os.listdir() == ["tallis.json"]


def test_likwids_markers_may_overlap_and_be_read(marks):
    result, finished = stat(marks, "likwid", events="PAPI_DP_OPS,duration_time")
    assert figures(result) == {"a": (1, 21, 1, 21, 21), "b": (1, 320, 320, 320, 320)}
    assert finished.stdout == "2 21 1 1\n"


def test_bad_settings_are_named_and_the_program_runs(marks):
    assert run(marks, "threads", TALLIS_EVENTS="instrucions").stderr.count("instructions") == 1
    assert "TALLIS_OUTPUT" in run(marks, TALLIS_OUTPUT="no/such/folder", **EXACT).stderr
    assert os.listdir() == []
    assert "instructions" in tallis("stat", "--regions", "-e", "instrucions", marks,
                                    status=125).stderr


def test_what_is_left_out_makes_the_sums_incomplete(marks):
    other = f"{marks}; TALLIS_EVENTS=loads {marks}"
    for command, cause in (["sh", "-c", other], "other events"), ([marks, "", "x" * 5000], "4096"):
        [event] = stat(*command)[0]["regions"]["events"]
        assert event["state"] == "incomplete" and cause in event["note"]


def test_a_command_without_regions_is_told_so():
    assert "began no region" in stat("true")[1].stderr


def test_record_adds_regions_and_a_roofline(marks):
    assert "--regions" in tallis("record", "--method", "exact", marks).stderr
    result = record_exactly("-e", "PAPI_DP_OPS", "--regions", "--roofline", marks)
    assert figures(result) == NESTED and result["profile"] and len(result["runs"]) == 1
    kernels = {kernel["name"]: kernel for kernel in result["roofline"]["kernels"]}
    assert kernels["outer/inner"]["operations"] == 60 and kernels["outer/inner"]["native_ns"] > 0
    assert all(1e8 < peak["per_second"] < 2e12 for peak in result["roofline"]["bytes"])


def test_modelled_regions_keep_their_geometry(marks):
    result = record_exactly("--stable", "--model", "-e", "cycles", "--regions", marks)
    assert result["regions"]["events"][0]["origin"] == "modelled" and "32" in result["model"]
