"""`tallis validate` on this machine."""
import json
import os
import re
import subprocess

import pytest

TALLIS = os.environ["TALLIS_BUILD_DIR"] + "/bin/tallis"


def tallis(*arguments, status=0, **variables):
    result = subprocess.run([TALLIS, *arguments], capture_output=True, text=True, timeout=250,
                            env=variables)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def lines_of(*arguments, **variables):
    return [json.loads(line) for line in tallis(*arguments, "-j", **variables).stdout.splitlines()]


@pytest.fixture(scope="module")
def checks():
    return lines_of("validate", "--model", "--method", "exact", "-r", "1")


def test_every_exact_and_modelled_event_is_graded(checks):
    # Names with the same formula are the same event.
    formulas = {row["event"]: row["formula"]
                for row in lines_of("list", "--model", "--method", "exact")
                if row["origin"] in ("exact", "modelled")}
    if not formulas:
        pytest.skip("there is no exact counting here")
    graded = {formulas.get(check["event"]) for check in checks
              if check["verdict"] == "pass" or re.search("lacks|too close", check["reason"])}
    assert {event for event, formula in formulas.items() if formula not in graded} == {
        "cycles", "ref-cycles", "PAPI_TOT_CYC", "PAPI_REF_CYC"}
    for check in checks:
        if check["method"] == "exact" and check["verdict"] == "pass":
            assert check["lowest"] == check["expected"] == check["highest"]


def test_the_long_loop(checks):
    loop = {check["event"]: check for check in checks if check["kernel"] == "loop"}
    assert loop["task-clock"]["mean"] > 0
    if "instructions" not in loop:
        pytest.skip("there is no exact counting here")
    assert loop["instructions"]["mean"] == 300_000_000
    assert loop["branches"]["mean"] == 100_000_000
    assert {"cache-references", "cache-misses", "branch-misses"} < set(loop)


@pytest.mark.parametrize("caches", ["fixed", "l2=none"])
def test_the_models_pass_with_other_caches(caches):
    tallis("validate", "--model", "--method", "exact", "-r", "1", "-e",
           "l1-misses,l2-misses,LLC-loads,l3-data-misses,task-clock", TALLIS_CACHES=caches)


def test_a_model_is_a_skip_without_its_switch_and_skips_alone_are_no_success():
    [check] = lines_of("validate", "--method", "exact", "-e", "cache-misses", status=2)
    assert check["verdict"] == "skip" and "--model" in check["reason"]


def test_the_table():
    table = tallis("validate", "-r", "2", "--method", "exact", "-e", "Load_Bytes").stdout
    assert re.search(r"event +expected +mean +lowest +highest +error +band +verdict", table)
    assert re.search(r"load-bytes( +41,000,000){4} +0 +exact +pass", table)
    assert "1 passed, 0 failed, 0 skipped" in table


@pytest.mark.parametrize("event, words", [("lods", "try loads"), ("page-faults", "no CPU event"),
                                          (",", "empty")])
def test_bad_events(event, words):
    assert words in tallis("validate", "-e", event, status=125).stderr
