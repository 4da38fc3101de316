"""The cases of regions/, which count themselves through the C interface."""

import pytest

from machine import BUILT, BUILT_PART
from runner import cases_of, check_passed, native

LINKAGES = ["lazy", "now", "no_plt", "ibt_plt", "not_pie"]


@pytest.mark.parametrize("case", cases_of("regions"))
def test_region(case, settings):
    check_passed(native([BUILT / "regions", case], settings))


@pytest.mark.parametrize("case", cases_of("linkage_lazy"))
@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkage(linkage, case, settings):
    check_passed(native([BUILT / f"linkage_{linkage}", case], settings))


@pytest.mark.parametrize("case", cases_of("regions"))
def test_region_as_nobody(case, nobody):
    options = dict(nobody)
    check_passed(native([options.pop("build") / BUILT_PART / "regions", case], **options))
