"""Which run a name stands for, when runs were killed, copied or named alike."""

import json
import os
import random
import re
import shlex
import signal
from pathlib import Path

import pytest

from conftest import csv_rows, report, tallis, write_job

STAT = ["stat", "-e", "duration_time"]
LIMIT = ["--fail-above", "instructions=1%"]
KILL_TALLIS = ["sh", "-c", "kill -KILL $PPID"]


def as_rank(number, size=2):
    return {"FLUX_TASK_RANK": number, "FLUX_JOB_SIZE": size, "FLUX_JOB_ID": "same"}


def save(name, size=2):
    for number in range(size):
        tallis(*STAT, "--save", name, "true", **as_rank(number, size))


def kill(name, command=(*STAT, "--save"), **variables):
    tallis(*command, name, *KILL_TALLIS, status=-signal.SIGKILL, **variables)


def refusal(*words):
    return tallis(*words, status=125).stderr


@pytest.mark.parametrize("command", [[*STAT, "--save"], [*STAT, "--regions", "--save"],
                                     ["record", "-e", "task-clock", "-o"]])
def test_an_earlier_file_is_kept_and_does_not_pass_for_a_killed_run(command):
    tallis(*STAT, "--save", "run.json", "true")
    earlier = Path("run.json").read_text()
    kill("run.json", command)
    assert Path("run.json").read_text() == earlier
    for words in ["report"], ["compare", "run.json"]:
        assert "the newest run was killed" in refusal(*words, "run.json")
    tallis(*STAT, "--save", "run.json", "true")
    assert os.listdir() == ["run.json"] and "duration_time" in report("run.json")


@pytest.mark.parametrize("size", [2, 0])
def test_a_killed_rank_is_missing_however_the_job_is_named(size):
    for number in 0, 1:
        tallis(*STAT, "--save", "run.json", "true", **as_rank(number, size))
    kill("run.json", **as_rank(1, size))
    for words in ["run.json"], ["run.%r.json"], ["."], ["run.0.json", "run.1.json"]:
        assert "on rank 1: Tallis was killed" in report(*words)
        assert csv_rows("total", *words, event="duration_time")[0]["total"] == "<not counted>"
    kill("run.json", **as_rank(0, size))
    assert "the newest run was killed" in refusal("report", "run.json")


def test_a_killed_run_hides_one_of_another_size_until_the_next():
    save("run.json")
    kill("run.json")
    assert "the newest run was killed" in refusal("report", "run.json")
    kill("run.json", **as_rank(2, 3))
    assert "run.2.json.begun" in refusal("report", "run.json")
    save("run.json")
    assert "Totals over 2 ranks" in report("run.json")


def test_a_name_takes_its_own_files_and_no_others():
    names = ["run.json", "run.2.json", "run-%r.json", "run-%r-new.json", "run-%r0.json", "%h.json",
             "%h-%p.json", "r+(n).json", "100%%.json", "run"]
    random.Random(1).shuffle(names)
    for name in names:
        for number in 0, 1:
            tallis(*STAT, "--save", name, "true", name, **as_rank(number))
    for name in names:
        job = json.loads(report(name, "-f", "json"))
        assert (job["command"], job["ranks"]["numbers"], job["notes"]) == (
            ["true", name], [0, 1], [])


def test_a_number_in_a_name_is_a_process_id_only_if_the_file_says_so():
    def write(name, process, job):
        def change(rank, result):
            rows = result["regions"]["rows"]
            rows["process"] = [process] * len(rows["process"])
            result["rank"]["job"] = job
        write_job(2, name, change=change, runs=[], events=[], profile=None)
    write("run.77", 77, "own")
    write("run.2", 78, "other")
    assert "of job own" in report("run.json") and "other" not in report("run.json")
    assert "of job other" in report("run.2.json")


def test_two_names_for_one_run_are_refused():
    write_job(2, "run")
    os.symlink(".", "link")
    for other in "run.%r.json", ".", "link/run.json":
        assert "both stand for" in refusal("compare", "run.json", other, *LIMIT)
    assert "both stand for" in refusal("compare", "run.0.json", "./run.0.json", *LIMIT)


def test_the_newest_run_is_the_last_begun_whenever_its_files_were_copied():
    for size in 1, 3, 2, 1:
        save("run.json", size)
        for age, path in enumerate(sorted(Path().iterdir(), key=os.path.getmtime)):
            os.utime(path, (100 - age, 100 - age))
        assert ("; rank 0" if size == 1 else f"; {size} ranks") in report("run.json")
        assert ("itself is older" in report("run.json")) == (size != 1)


def test_a_job_of_unknown_size_passes_only_with_as_many_ranks_as_the_other():
    write_job(3, "base")
    write_job(3, "new", change=lambda rank, result: result["rank"].update(size=0))
    tallis("compare", "base.json", "new.json", *LIMIT)
    Path("new.2.json").write_text("")
    assert csv_rows("total", "new.json")[0]["total"] == "<not counted>"
    os.remove("new.2.json")
    report("new.json", "-f", "json", "-o", "merged.json")
    for name in "new.json", "merged.json":
        assert "unknown size" in tallis("compare", "base.json", name, *LIMIT, status=1).stdout


@pytest.mark.parametrize("name", ["a b.json", "it's $HOME;*.json", "-x.json"])
@pytest.mark.parametrize("command", [[*STAT, "--save"], ["record", "-e", "task-clock", "--output"]])
def test_the_hint_can_be_pasted_into_a_shell(name, command):
    text = tallis(*command[:-1], f"{command[-1]}={name}", "true", **as_rank(0)).stderr
    _, _, word = shlex.split(re.search("`(tallis report .*)`", text)[1])
    assert word.removeprefix("./") == name and "1 of 2 ranks" in report(word)
