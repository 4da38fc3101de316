import csv
import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ["TALLIS_BUILD_DIR"])
SOURCE = Path(__file__).parents[2]
TALLIS = BUILD / "bin/tallis"

sys.path += [str(SOURCE / "tests/support"), str(SOURCE / "bench")]
pytest_plugins = ["browser"]
generator = importlib.import_module("ranks")


def run(*command, status=0, **variables):
    """Any status but 0 will do if `status` is None."""
    environment = {"PATH": os.environ["PATH"], **{k: str(v) for k, v in variables.items()}}
    result = subprocess.run(["timeout", "60", *map(str, command)], env=environment,
                            stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode not in (0, 124) if status is None else result.returncode == status, (
        result.stdout + result.stderr)
    return result


def tallis(*words, **options):
    return run(TALLIS, *words, **options)


def report(*words):
    return tallis("report", *words).stdout


def csv_rows(kind, *words, event="instructions"):
    rows = csv.DictReader(report("-f", "csv", *words).splitlines())
    return [row for row in rows if row["kind"] == kind and row["event"] == event]


def outliers(*words):
    """The event, the place and the ranks of each."""
    lines = report("--by", "outliers", *words).split("\n\n")[1].splitlines()[2:]
    return [tuple(cell.strip() for cell in line.split("  ") if cell.strip())[-3:] for line in lines]


def write_job(size, name="tallis", ranks=None, change=lambda rank, result: None, **members):
    results = []
    for rank in range(size) if ranks is None else ranks:
        result = {**generator.rank_file(rank, size), **members}
        change(rank, result)
        generator.write_result(result, Path(f"{name}.{rank}.json"))
        results.append(result)
    return results


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
