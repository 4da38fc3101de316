"""Real jobs, under MPICH and Open MPI."""

import json
import re
import shutil
from pathlib import Path

import pytest

from conftest import BUILD, SOURCE, TALLIS, csv_rows, outliers, report, run
from mpi_settings import MPI_SETTINGS

LINK = [f"-I{SOURCE}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ltallis"]
FLOPS = "PAPI_DP_OPS"


class Mpi:
    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        self.uneven = self.build("examples/mpi/uneven.c", "-fopenmp")

    def build(self, source, *flags):
        output = self.folder / Path(source).stem
        compiler = ["mpicc", "-std=c99"] if source.endswith(".c") else ["mpicxx", "-std=c++20"]
        run(f"{compiler[0]}.{self.name}", compiler[1], "-O1", "-g", SOURCE / source, "-o", output,
            *flags, *LINK)
        return output

    def launch(self, size, *command, **options):
        return run(f"mpiexec.{self.name}", "-n", size, *command, **MPI_SETTINGS,
                   TALLIS_METHOD="exact", **options)


@pytest.fixture(scope="module", params=["mpich", "openmpi"])
def mpi(request, tmp_path_factory):
    if not shutil.which(f"mpicc.{request.param}"):
        pytest.skip(f"needs {request.param} and its headers")
    return Mpi(request.param, tmp_path_factory.mktemp(request.param))


def test_a_planted_imbalance_shows_on_its_rank_and_region(mpi):
    job = mpi.launch(4, TALLIS, "stat", "--regions", "-e", FLOPS, "--", mpi.uneven)
    assert job.stdout == "680000\n" and job.stderr.count("`tallis report` merges them") == 1
    assert outliers() == [(FLOPS, "step/relax", "2")]
    # Two threads, each with an addition for each term and one for the sum.
    usual, heavy = 2 * 100_001, 2 * 300_001
    shares = csv_rows("rank-region", "--by", "ranks", "--match", "relax", event=FLOPS)
    assert [int(row["total"]) for row in shares] == [usual, usual, heavy, usual]
    [relax] = csv_rows("region", "--match", "relax", event=FLOPS)
    assert [float(relax[column]) for column in
            ["calls", "total", "rank_minimum", "rank_mean", "rank_maximum", "highest_rank"]] == [
        8, 3 * usual + heavy, usual, (3 * usual + heavy) / 4, heavy, 2]
    assert float(relax["imbalance"]) == pytest.approx(1, abs=1e-4)


def test_profiles_add_up_and_name_the_function(mpi):
    mpi.launch(3, TALLIS, "record", "-e", FLOPS, "-o", "run.json", mpi.uneven)
    own = [json.loads(Path(f"run.{rank}.json").read_text())["events"][0]["totals"][0]
           for rank in range(3)]
    functions = csv_rows("function", "run.json", event=FLOPS)
    assert sum(int(row["self"]) for row in functions) == sum(own)
    # MPI's own start does a varying number of FLOPs.
    [work] = [row for row in functions if row["within"] == str(mpi.uneven) and row["self"] != "0"]
    assert [work[column] for column in ["rank_minimum", "rank_maximum", "highest_rank"]] == [
        "240006", "640006", "2"]


def test_a_program_that_counts_its_own_regions_needs_no_command(mpi):
    mpi.launch(3, mpi.uneven, TALLIS_EVENTS=FLOPS)
    assert outliers() == [(FLOPS, "step/relax", "2")]


def test_record_counts_regions_in_the_only_run(mpi):
    job = mpi.launch(1, TALLIS, "record", "--regions", "-e", FLOPS, mpi.uneven)
    assert job.stdout == "120000\n" and "there is no profile" in job.stderr
    assert [row["total"] for row in csv_rows("region", "--match", "relax", event=FLOPS)] == [
        "200002"]


def test_an_earlier_run_does_not_stand_in_for_a_rank_that_died(mpi):
    stat = [TALLIS, "stat", "-e", "duration_time", "true"]
    mpi.launch(3, *stat)
    mpi.launch(2, *stat)
    assert "Totals over 2 ranks" in report() and "tallis.2.json" in report()
    mpi.launch(1, *stat, ":", "-n", 1, "true")
    assert "Totals over 1 of 2 ranks" in report() and "rank 1 is missing" in report()


def test_an_aborted_job_passes_no_gate(mpi):
    program = mpi.build("tests/mpi/programs/aborting.c")
    gate = [TALLIS, "compare", "base.json", "new.json", "--fail-above", f"{FLOPS}@work=1%"]
    stat = [TALLIS, "stat", "--regions", "-e", FLOPS, "--save"]
    for name in "base.json", "new.json":
        mpi.launch(2, *stat, name, program)
    run(*gate)
    mpi.launch(2, *stat, "new.json", program, "abort", status=None)
    assert "Passed" not in run(*gate, status=None).stdout


def test_the_journals_of_an_aborted_job_pass_no_gate(mpi):
    program = mpi.build("tests/mpi/programs/aborting.c")
    mpi.launch(2, program, TALLIS_EVENTS=FLOPS, TALLIS_OUTPUT="base.json")
    mpi.launch(2, program, "abort", TALLIS_EVENTS=FLOPS, TALLIS_OUTPUT="new.json", status=None)
    text = run(TALLIS, "compare", "base.json", "new.json", "--fail-above", f"{FLOPS}@work=1%",
               status=1).stdout
    assert re.search(r"on ranks? 0(-1)?: the process did not end normally", text)


def test_a_second_run_is_refused_before_the_first(mpi):
    job = mpi.launch(1, TALLIS, "stat", "-r", 2, "echo", "ran", status=None)
    assert "can join its job only once" in job.stderr and "ran\n" not in job.stdout


def test_every_rank_gets_the_same_reduction(mpi):
    lines = mpi.launch(4, mpi.build("tests/mpi/programs/reducing.cpp")).stdout.splitlines()
    assert lines == lines[:1] * 4
    found = dict(part.split(": ", 1) for part in lines[0].split("|"))
    assert "differ in their events" in found.pop("thrown")
    assert found.pop("huge").startswith("1 -1 ")
    assert found == {
        "plain": "0 80 10 30 0 1 -1 1 0 50 100", "pair": "0 40 10 30 1 0 -1 1 0 50 100",
        "marks": "0 80 10 30 0 1 -1 2 1 50 50", "incomplete": "6 -1 -1 -1 -1 -1 2 1 0 -100 100",
        "names": "5" + " 0" * 10, "methods": "5" + " 0" * 10, "room": "1" + " 0" * 10, "unit": "ns"}


def test_the_header_is_c99_and_nothing_links_mpi(mpi):
    Path("header.c").write_text("#include <tallis/mpi.h>\n")
    run(f"mpicc.{mpi.name}", "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wpedantic",
        "-Werror", "-c", "header.c", LINK[0])
    assert "mpi" not in run("readelf", "--dynamic", BUILD / "lib/libtallis.so",
                            TALLIS).stdout.replace(str(BUILD), "")
