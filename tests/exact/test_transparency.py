"""Each case of cases/ behaves as it does natively, and its square roots are counted exactly."""

import re

import pytest

from machine import BUILT, BUILT_PART, EVENTS, WITNESS
from runner import as_command, as_profile, as_region, cases_of, check_passed, native, slow

CASES = cases_of("cases")


def check_case(form, program, case, *arguments, **options):
    timeout = 600 if case.startswith("slow_") else 20
    run = form([program, case], *arguments, timeout=timeout, **options)
    if run.status == 77:  # a case may skip only where it skips natively
        assert native([program, case]).status == 77, run.errors
    check_passed(run)
    assert None not in run.counts.values(), run.errors
    return run


def witnesses(run):
    return sum(int(count) for count in re.findall(rb"witnesses (\d+)", run.output))


def check_counted(*arguments, **options):
    run = check_case(*arguments, **options)
    assert run.counts[WITNESS] == witnesses(run)


@pytest.fixture
def quick_if_modelled(case, settings):
    if case.startswith("slow_") and "TALLIS_MODEL" in settings:
        pytest.skip("each of its threads clears a whole core's tables; test_all_events has it")


@pytest.mark.parametrize("case", CASES)
def test_native(case):
    check_case(native, BUILT / "cases", case)


@pytest.mark.parametrize("case", CASES)
def test_all_events(case, form, settings):
    check_counted(form, BUILT / "cases", case, settings, EVENTS)


@pytest.mark.parametrize("case", CASES)
def test_one_event(case, form):
    check_counted(form, BUILT / "cases", case, events=[WITNESS])


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("flags", [[], slow(["--flat"])], ids=["calls", "flat"])
def test_profile(case, flags):
    check_counted(as_profile, BUILT / "cases", case, None, ["instructions", WITNESS], flags)


def test_a_blocked_fault_kills_and_the_count_says_so(form):
    run = form([BUILT / "cases", "helper_a_blocked_fault_kills"], events=[WITNESS])
    check_passed(run)
    assert run.counts == {WITNESS: None} and "killed" in run.errors


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
@pytest.mark.usefixtures("quick_if_modelled")
def test_few_events(case, form, settings):
    check_counted(form, BUILT / "cases", case, settings, [WITNESS])
    check_counted(form, BUILT / "cases", case, settings, ["instructions", "branches", WITNESS])


@pytest.mark.parametrize("case", CASES)
def test_region_of_one_thread(case):
    """The threads and children that the case starts run uncounted."""
    run = check_case(as_region, BUILT / "cases", case, events=["instructions", WITNESS],
                     scope="thread")
    assert 2 <= run.counts[WITNESS] <= witnesses(run)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
@pytest.mark.usefixtures("quick_if_modelled")
def test_region_of_the_process(case, settings):
    check_counted(as_region, BUILT / "cases", case, settings, scope="process")


@pytest.mark.parametrize("case", cases_of("cases_static"))
def test_static_program_as_nobody(case, nobody):
    check_counted(as_command, nobody["build"] / BUILT_PART / "cases_static", case, **nobody)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_program_at_a_fixed_address_as_nobody(case, form, nobody):
    check_counted(form, nobody["build"] / BUILT_PART / "cases_not_pie", case, **nobody)
