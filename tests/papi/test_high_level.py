"""The high-level calls, their variables and their files."""

import json
import os
import sys

import pytest

from conftest import BUILD, PROGRAMS, build, run

INNER = 'a "quoted"\n\\name'
WRITER = BUILD / "bin/papi_hl_output_writer"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(PROGRAMS / "regions.c", tmp_path_factory.mktemp("program") / "regions")


@pytest.fixture
def record(program, tmp_path):
    def reports(way="", **variables):
        variables.setdefault("PAPI_EVENTS", "PAPI_DP_OPS")
        errors = run(program, way, cwd=tmp_path, **variables).stderr
        files = sorted(tmp_path.glob("**/papi_hl_output/*"))
        return [json.loads(file.read_text()) for file in files], errors
    return reports


def operations_in(report):
    return [{visit["name"]: visit["PAPI_DP_OPS"] for visit in thread["regions"].values()}
            for thread in report["threads"].values()]


def test_nested_regions_and_reads(record):
    [report], errors = record()
    assert errors == ""
    assert operations_in(report) == [
        {"outer": {"region_value": "1100", "read_1": "1000"}, INNER: "100"}]
    regions = report["threads"]["0"]["regions"]
    assert [visit["parent_region_id"] for visit in regions.values()] == ["-1", "0"]
    outer, inner = (visit["real_time_nsec"] for visit in regions.values())
    assert 0 < int(inner) < int(outer["region_value"])


def test_the_default_events_work_and_have_origins(record):
    [report], errors = record(PAPI_EVENTS="")
    labels = {name: (event["origin"], event["perturbed"])
              for name, event in report["event_definitions"].items()}
    assert errors == "" and report["times_perturbed"] == "true"
    exact = dict.fromkeys(["PAPI_TOT_INS", "PAPI_FP_INS", "PAPI_FP_OPS"], ("exact", "false"))
    assert labels == {"perf::TASK-CLOCK": ("measured", "true"), **exact}


def test_an_instant_value_is_no_difference(record):
    [report], _ = record(PAPI_EVENTS=' "PAPI_DP_OPS = Instant, ,papi_fp_ops=delta,PAPI_DP_OPS"\r\n')
    inner = report["threads"]["0"]["regions"]["1"]
    assert (inner["PAPI_DP_OPS"], inner["PAPI_FP_OPS"]) == ("1100", "100")


@pytest.mark.parametrize("event", ["PAPI_CA_SNP", "NO_SUCH_EVENT"])
def test_an_unavailable_event_gets_one_message(record, event):
    [report], errors = record("thread", PAPI_EVENTS=f"{event},PAPI_DP_OPS")
    assert errors.count("\n") == errors.count(event) == 1 and "Fix: " in errors
    assert list(report["event_definitions"]) == ["PAPI_DP_OPS"]


@pytest.mark.parametrize("events", ['"PAPI_DP_OPS","PAPI_FP_OPS"', "'PAPI_DP_OPS', 'PAPI_FP_OPS'"])
def test_each_event_may_have_its_own_quotes(record, events):
    [report], errors = record(PAPI_EVENTS=events)
    assert errors == "" and list(report["event_definitions"]) == ["PAPI_DP_OPS", "PAPI_FP_OPS"]


@pytest.mark.parametrize("none", ["NONE", '"NONE"', " ' none '\r"])
def test_none_turns_it_off(record, none):
    assert record(PAPI_EVENTS=none) == ([], "")


def test_a_user_defined_event(record, tmp_path):
    (tmp_path / "events").write_text("EVENT,TWICE,DERIVED_INFIX,2*N0,PAPI_DP_OPS\n")
    [report], _ = record(PAPI_EVENTS="TWICE", PAPI_USER_EVENTS_FILE="events")
    assert report["threads"]["0"]["regions"]["1"]["TWICE"] == "200"


def test_each_thread_and_each_process_reports_its_own(record):
    [report], _ = record("thread")
    assert operations_in(report)[1] == {"outer": "100"}
    reports, errors = record("fork")
    assert sorted(len(operations_in(report)[0]) for report in reports) == [1, 2] and errors == ""
    assert [{"child": "100"}] in map(operations_in, reports)


def test_a_region_that_was_stopped_within_has_no_count(record):
    [report], _ = record("stop")
    [regions] = operations_in(report)
    assert (regions["outer"]["region_value"], regions["after"]) == ("<not counted>", "100")


def test_unbalanced_regions_are_named_and_the_rest_kept(record):
    [report], errors = record("unbalanced")
    assert "'never begun'" in errors and "'outer' never ended" in errors
    assert operations_in(report) == [{INNER: "100"}]


def test_ranks_share_a_folder_and_an_older_run_is_kept(record, tmp_path):
    for _ in range(3):
        for variable, rank in [("PMI_RANK", 0), ("SLURM_PROCID", 12)]:
            record(PAPI_OUTPUT_DIRECTORY="new/place", **{variable: rank})
    folders = list(tmp_path.glob("new/place/papi_hl_output*"))
    assert [sorted(file.name for file in folder.iterdir()) for folder in folders] == [
        ["rank_000000.json", "rank_000012.json"]] * 3


def test_a_folder_older_than_the_launcher_is_set_aside(record, tmp_path):
    record(PAPI_OUTPUT_DIRECTORY="place", PMI_RANK=7)
    folder = tmp_path / "place/papi_hl_output"
    os.utime(folder, (1, 1))
    record(PAPI_OUTPUT_DIRECTORY="place", PMI_RANK=0)
    assert [file.name for file in folder.iterdir()] == ["rank_000000.json"]
    assert len(list(tmp_path.glob("place/*/rank_000007.json"))) == 1


def test_a_report_that_cannot_be_saved_is_printed(record):
    _, errors = record(PAPI_OUTPUT_DIRECTORY="/dev/null")
    assert "PAPI_OUTPUT_DIRECTORY" in errors
    assert operations_in(json.loads(errors[errors.index("{"):]))[0][INNER] == "100"


def test_the_writer_merges_and_gives_no_rate_for_perturbed_times(record, tmp_path):
    record("thread")
    outer = json.loads(run(WRITER, cwd=tmp_path).stdout)["outer"]
    assert (outer["Region count"], outer["PAPI_DP_OPS"]) == (2, 1200)
    assert "perturbed" in outer["Times"] and "Double precision MFLOPS/s" not in outer
    run(WRITER, "--notation=raw", cwd=tmp_path)
    assert json.loads((tmp_path / "papi_sum.json").read_text())["outer"]["PAPI_DP_OPS"] == {
        "total": 1200, "min": 100, "median": 600, "max": 1100}

    [file] = tmp_path.glob("papi_hl_output/*")
    file.write_text(file.read_text().replace('"true"', '"false"'))
    [rank] = json.loads(run(WRITER, "--type=detail", cwd=tmp_path).stdout)["ranks"].values()
    visit = rank["threads"]["0"]["regions"]["0"]
    assert visit["read_1"]["PAPI_DP_OPS"] == 1000 and visit["Double precision MFLOPS/s"] > 0


def test_papis_own_writer_reads_our_files(record, tmp_path, debian):
    record(PAPI_EVENTS="")
    run(sys.executable, debian / "bin/papi_hl_output_writer", "--notation=raw", cwd=tmp_path)
    assert json.loads((tmp_path / "papi_sum.json").read_text())[INNER]["PAPI_FP_OPS"] == 100
