"""What ranks write, which files make a job, and what the report and `compare` make of them."""

import json
import os
import shutil
from pathlib import Path

import pytest

from conftest import csv_rows, outliers, report, tallis, write_job

STAT = ["stat", "-e", "duration_time"]
STEP = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 1, "SLURM_PROCID": 3, "SLURM_STEP_NUM_TASKS": 8}


def total_of(results):
    return str(sum(result["events"][0]["totals"][0] for result in results))


def total(*words):
    [row] = csv_rows("total", *words)
    return row["total"]


def of_job(job):
    return lambda rank, result: result["rank"].update(job=job)


def on_rank(number, change):
    return lambda rank, result: change(result) if rank == number else None


@pytest.mark.parametrize("variables, name, rank", [
    (STEP, "tallis.3.json", [3, 8, "77.1"]),
    ({**STEP, "PMI_RANK": 3, "PMI_SIZE": 8}, "tallis.3.json", [3, 8, "77.1"]),
    ({**STEP, "PMIX_RANK": 3, "PMIX_NAMESPACE": "slurm.pmix.77.1"}, "tallis.3.json",
     [3, 8, "77.1"]),
    ({**STEP, "PMI_RANK": 20, "PMI_SIZE": 64}, "tallis.20.json", [20, 64, ""]),
    ({**STEP, "OMPI_COMM_WORLD_RANK": 9, "OMPI_COMM_WORLD_SIZE": 16, "PMIX_NAMESPACE": "n"},
     "tallis.9.json", [9, 16, "n"]),
    ({"PALS_RANKID": 0, "PALS_APID": "a"}, "tallis.0.json", [0, 0, "a"]),
    ({"FLUX_TASK_RANK": 1, "FLUX_JOB_SIZE": 2, "FLUX_JOB_ID": "f"}, "tallis.1.json", [1, 2, "f"]),
    ({"SLURM_JOB_ID": 77, "SLURM_PROCID": 0, "SLURM_NTASKS": 8}, "tallis.json", [0, 1, ""])])
def test_the_launcher_gives_the_rank(variables, name, rank):
    tallis(*STAT, "--save", "tallis.json", "true", **variables)
    assert list(json.loads(Path(name).read_text())["rank"].values()) == rank


def test_no_two_ranks_share_a_name():
    tallis(*STAT, "-x,", "-o", "counts.csv", "--save", "%h-%p.json", "true", **STEP)
    tallis(*STAT, "--save", "rank-%r.json", "true", **STEP)
    assert len(list(Path().glob("*-*.3.json"))) == 1
    assert {"counts.3.csv", "rank-3.json"} < set(os.listdir())
    assert "1 of 8 ranks" in report("rank-%r.json") and "1 of 8 ranks" in report("%h-%p.json")


def test_a_rank_says_which_it_is_and_only_the_first_few_print():
    assert " on rank 3:" in tallis(*STAT, "true", **STEP).stderr
    assert json.loads(tallis(*STAT, "-j", "true", **STEP).stderr)["rank"] == 3
    assert tallis(*STAT, "true", PMI_RANK=8, PMI_SIZE=9).stderr == ""
    assert sorted(os.listdir()) == ["tallis.3.json", "tallis.3.json.old", "tallis.8.json"]


def test_the_default_clock_keeps_its_unit():
    tallis("stat", "true", **STEP)
    assert csv_rows("rank", "--by", "ranks", event="task-clock")[0]["unit"] == "ns"


def test_a_job_is_found_by_its_name_its_folder_or_its_files():
    os.mkdir("a [b]*")
    expected = total_of(write_job(4, "a [b]*/run"))
    files = sorted(Path("a [b]*").iterdir())
    for words in [["a [b]*/run.json"], ["a [b]*/run.%r.json"], ["a [b]*"], files, files * 2]:
        assert total(*words) == expected
    write_job(2, "a [b]*/run.2", change=of_job("other"), started="2028-01-01T00:00:00Z")
    assert total("a [b]*/run.json") == expected
    assert "; rank 1\n" in report(files[1])


def test_the_planted_ranks_stand_out_and_no_others():
    write_job(60)
    assert outliers("-e", "loads") == [("loads", "phase 1/step 2", "40"),
                                       ("loads", "phase 2/step 4", "15-17")]


def test_a_rank_may_stand_out_by_a_low_total():
    write_job(5, regions=None,
              change=lambda rank, one: one["events"][1].update(totals=[9 if rank == 1 else 90]))
    assert outliers("-e", "branches") == [("branches", "the total", "1")]


def test_missing_ranks_are_named_and_no_sum_passes_for_whole():
    write_job(9, ranks=[1, 2, 5, 6])
    Path("tallis.6.json").write_text(Path("tallis.6.json").read_text()[:-99])
    text = report()
    assert "ranks 0, 3-4, 6-8 are missing" in text and "'tallis.6.json' is truncated" in text
    [row] = csv_rows("total")
    assert (row["total"], row["rank_maximum"]) == ("<not counted>", "")
    assert all(row["total"].isdigit() for row in csv_rows("rank", "--by", "ranks"))
    assert "missing" in tallis("report", "-f", "bencher", status=125).stderr


def test_what_is_left_of_a_larger_run_is_left_out():
    write_job(6, change=of_job(""))
    expected = total_of(write_job(4, change=of_job(""), started="2027-01-01T00:00:01Z"))
    assert total() == total(*Path().iterdir()) == expected
    assert "other jobs are left out" in report()


@pytest.mark.parametrize("job", ["", "used again"])
def test_the_clock_tells_runs_apart_whatever_their_name(job):
    write_job(4, change=of_job(job))
    write_job(4, ranks=[0, 1], change=of_job(job), started="2027-01-01T00:00:30Z")
    assert "missing" not in report()
    write_job(4, ranks=[0, 1], change=of_job(job), started="2027-01-01T00:05:00Z")
    assert "ranks 2-3 are missing" in report()
    assert "ranks 0-1 are missing" in report("--job", "2027-01-01T00:00:00Z")


def test_files_of_two_jobs_need_a_choice():
    expected = total_of(write_job(3, "first", change=of_job("1")))
    write_job(4, "second", change=of_job("2"), started="2027-01-01T00:00:01Z")
    assert "several jobs" in tallis("report", ".", status=125).stderr
    assert total(".", "--job", "1") == expected
    assert "choose from '2'" in tallis("report", ".", "--job", "3", status=125).stderr


def test_a_copy_of_a_rank_is_not_counted_twice():
    write_job(2)
    shutil.copy("tallis.1.json", "copy.json")
    assert "both of rank 1" in tallis("report", ".", status=125).stderr


@pytest.mark.parametrize("change, cause", [
    (lambda result: result.update(method="hardware"), "the method"),
    (lambda result: result["events"][1].update(name="calls"), "the list of events"),
    (lambda result: result["events"][1].update(origin="modelled"), "'branches'"),
    (lambda result: result["regions"]["events"][1].update(name="calls"), "the regions' events"),
    (lambda result: result["profile"].update(samples=[1] * 4), "another kind")])
def test_ranks_that_counted_in_other_ways_are_refused(change, cause):
    write_job(3, change=on_rank(2, change))
    message = tallis("report", status=125).stderr
    assert cause in message and "rank 2" in message


@pytest.mark.parametrize("state", ["incomplete", "unsupported"])
def test_one_incomplete_rank_marks_the_sum_and_is_no_minimum(state):
    write_job(4, change=on_rank(1, lambda result: result["events"][0].update(
        state=state, note="why.", totals=[7])))
    assert total() == "<not counted>" and "instructions: incomplete: on rank 1: why." in report()
    assert " 7 " not in report("--by", "totals")


def test_a_rank_without_regions_has_zero_only_if_it_began_none():
    write_job(3, change=on_rank(0, lambda result: result.update(regions=None)))
    assert csv_rows("region")[0]["total"] == "<not counted>"
    tallis("stat", "--regions", "-e", "duration_time", "--save", "none.json", "true")
    notes = json.loads(Path("none.json").read_text())["notes"]
    write_job(3, change=on_rank(0, lambda result: result.update(regions=None, notes=notes)))
    assert csv_rows("region")[0]["rank_minimum"] == "0"


def test_an_event_of_the_machine_counts_once_for_each_host():
    def change(rank, result):
        result["machine"]["host"] = f"host{rank // 2}"
        result["events"][0].update(of_machine=True, totals=[100 + rank])
    write_job(4, change=change)
    assert total() == "202"
    tallis("stat", "-e", "net:::lo:rx:bytes,duration_time", "--save", "net.json", "true")
    events = json.loads(Path("net.json").read_text())["events"]
    assert [event["of_machine"] for event in events] == [True, False]


def test_regions_may_differ_from_rank_to_rank():
    def change(rank, result):
        names = result["regions"]["rows"]["name"]
        result["regions"]["rows"]["name"] = [name.replace("3", f"of {rank}") for name in names]
    write_job(5, change=change)
    row = csv_rows("region", "--match", "phase of 4")[0]
    assert (row["rank_minimum"], row["rank_maximum"]) == ("0", row["total"])
    assert (row["imbalance"], row["highest_rank"]) == ("4.000000", "4")


def test_a_rank_that_failed_is_named():
    write_job(4, change=on_rank(3, lambda result: result["runs"][0].update(signal=11)))
    assert "on rank 3: the command was killed by signal 11" in report()


def test_a_merged_file_gives_the_same_reports():
    write_job(5)
    report("-f", "json", "-o", "job.json")
    for words in [[], ["-f", "csv"], ["--by", "ranks"], ["-f", "html"], ["-f", "callgrind"]]:
        assert report("job.json", *words) == report(*words)
    assert "would replace" in tallis("report", "-o", "tallis.3.json", status=125).stderr


def test_a_file_that_another_program_saved_is_the_same():
    expected = total_of(write_job(3))
    path = Path("tallis.1.json")
    text = json.dumps(json.loads(path.read_text()), indent=0, sort_keys=True)
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert total() == total("--by", "totals") == expected


def test_a_gate_takes_whole_jobs_by_their_sums_or_their_highest_ranks():
    def with_totals(*values):
        return lambda rank, result: result["events"][0].update(totals=[values[rank]])
    gate = ["compare", "base.json", "new.json", "--fail-above", "instructions=1%"]
    write_job(3, "base", change=with_totals(100, 100, 100))
    write_job(3, "new", change=with_totals(50, 150, 100))
    tallis(*gate)
    assert "grew by 50 " in tallis(*gate, "--highest-rank", status=1).stdout
    assert "one of its ranks" in tallis("compare", "base.json", "new.0.json", status=125).stderr
    os.remove("new.1.json")
    assert "rank 1 is missing" in tallis(*gate, status=1).stdout
