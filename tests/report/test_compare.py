"""tallis compare: what it shows, when it fails, and what it refuses."""

import signal

import pytest

from conftest import HOSTILE, load, save, tallis

RESTOCK = "void shop::restock<long>(long)"


def compare(base, new, *limits, status=0, form="table"):
    words = [word for limit in limits for word in ("--fail-above", limit)]
    finished = tallis("compare", base, new, "-f", form, *words, status=status)
    return finished.stdout + finished.stderr


@pytest.fixture(scope="module")
def dearer(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("dearer") / "new.json"
    program = build("shop.cpp", "-fno-omit-frame-pointer", "-DEXTRA=5500")
    tallis("record", "--stable", "-e", "instructions,loads", "-o", path, program)
    return path


def noisy(recorded, totals, path):
    result = load(recorded)
    event = {**result["events"][0], "name": "task-clock", "origin": "measured", "totals": totals}
    result.update(events=[event], runs=result["runs"] * len(totals), profile=None,
                  timeline={"end_ns": [], "counts": [], "coverage": []})
    return save(result, path)


def test_two_percent_fails_and_names_the_function(recorded, dearer):
    verdict = compare(recorded, dearer, "instructions=1%", status=1).splitlines()[-1]
    assert verdict.startswith("FAILED") and "(+2." in verdict and RESTOCK in verdict
    assert "Passed" in compare(recorded, dearer, "instructions=3%")
    assert "Passed" in compare(dearer, recorded, "instructions=0")


def test_unchanged_runs_raise_no_alarm(shop, recorded):
    for _ in range(3):
        tallis("record", "--stable", "-e", "instructions,loads", shop)
        assert compare(recorded, "tallis.json", "instructions=0", "loads=0").count("No change") == 2


@pytest.mark.parametrize("limit, status", [
    (f"instructions@{RESTOCK}=10%", 1), (f"instructions@{RESTOCK}=12%", 0),
    ("instructions@shop::restock=10%", 1), ("instructions@shop::restock<long>=12%", 0),
    ("instructions@shop::checksum=0", 0), (" LOADS = +54999 ", 1), ("loads=56000", 0),
    ("instructions@absent=1%", 125), ("stores=1%", 125), ("instructions", 125),
    ("instructions=-1", 125), ("instructions=1,5%", 125), ("=1", 125), ("instructions=nan", 125),
])
def test_limits(recorded, dearer, limit, status):
    compare(recorded, dearer, limit, status=status)


def test_a_noisy_event_fails_only_beyond_its_interval(recorded):
    base = noisy(recorded, [1000, 1100, 900, 1050, 950], "base")
    near = noisy(recorded, [1050, 1150, 950, 1100, 1000], "near")
    assert "within noise" in compare(base, near, "task-clock=1%")
    compare(base, noisy(recorded, [1300, 1400, 1200, 1350, 1250], "new"), "task-clock=1%", status=1)
    single = noisy(recorded, [9000], "single")
    assert "single run" in compare(base, single, "task-clock=1%", status=125)


def changed(recorded, change):
    result = load(recorded)
    change(result)
    return save(result, "changed.json")


@pytest.mark.parametrize("change, message", [
    (lambda result: result.update(method="hardware"), "the method is 'exact' in the base"),
    (lambda result: result["events"][0].update(origin="modelled"), "'instructions' is 'exact'"),
    (lambda result: result["machine"].update(architecture="aarch64"), "the architecture"),
])
def test_different_ways_of_counting_are_refused(recorded, change, message):
    assert message in compare(recorded, changed(recorded, change), status=125)


def test_different_geometries_are_refused():
    for name, caches in ("base", "fixed"), ("new", "l1d=64K:8"):
        tallis("stat", "--model", "--caches", caches, "-e", "cycles", "--save", name, "true")
    assert "modelled" in compare("base", "base", "cycles=0")
    assert "the model is" in compare("base", "new", status=125)


def test_another_cpu_level_is_flagged(recorded):
    text = compare(recorded, changed(recorded, lambda result: result["stable"].update(cpu_level=2)))
    assert "Warning: the CPU level differs (x86-64-v3, then v2)" in text


def test_an_incomplete_count_fails_a_limit(recorded):
    new = changed(recorded, lambda result: result["events"][0].update(state="incomplete"))
    assert "<not counted>" in compare(recorded, new, "instructions=50%", status=1)


def test_a_run_that_crashed_early_does_not_pass(shop, recorded):
    tallis("record", "--stable", shop, 1, "abort", status=-signal.SIGABRT)
    assert "different ways" in compare(recorded, "tallis.json", "instructions=1%", status=1)


def test_a_run_that_timed_out_does_not_pass(shop, recorded):
    for command in ["record", "-o"], ["stat", "-e", "instructions", "--save"]:
        tallis(*command, "new.json", "--stable", "--timeout", 10, shop, 10**8)
        assert "different ways" in compare(recorded, "new.json", "instructions=10000%", status=1)


@pytest.mark.parametrize("name, status", [(RESTOCK + " [clone .part.0]", 1),
                                          (RESTOCK + ".constprop.1.cold", 1), ("shop+0x1200", 125)])
def test_a_limit_follows_a_function_into_its_clones_and_no_further(recorded, dearer, name, status):
    def rename(result):
        names = result["profile"]["functions"]["name"]
        names[names.index(RESTOCK)] = name

    compare(recorded, changed(dearer, rename), "instructions@shop::restock=10%", status=status)


def test_markdown_leads_with_the_verdict_and_keeps_names_as_text(recorded, hostile):
    text = compare(recorded, hostile, "instructions=1%", form="markdown")
    assert text.startswith("**Passed:** `instructions=1%`") and "| --- | ---: |" in text
    assert "| `` " + HOSTILE.replace("|", "\\|") + "?next `` |" in text
    assert "=\\</script\\>\\<img" in text.splitlines()[-1]
