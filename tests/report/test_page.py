"""The HTML page, in Chromium."""

from pathlib import Path

import pytest

from conftest import HERE, HOSTILE, functions, load, tallis

CHECKSUM = "shop::checksum(int)"


def box(find, name):
    return find(f'#flame-graph button[title^="{name}:"]')[0]


def test_the_summary_has_each_total_with_its_origin(show, recorded):
    total = load(recorded)["events"][0]["totals"][0]
    cards = [card.text.split("\n") for card in show(recorded)(".card")]
    assert cards[0] == ["instructions", f"{total:,}", "exact"] and "perturbed" in cards[-1][2]


def test_the_flame_graph_zooms_and_searches(show, recorded):
    find = show(recorded)
    result = load(recorded)
    name = "void shop::restock<long>(long)"
    share = functions(result)[name]["total"][0] / result["events"][0]["totals"][0]
    whole = box(find, "all").rect["width"]
    assert box(find, name).rect["width"] == pytest.approx(share * whole, abs=2)
    box(find, name).click()
    assert box(find, name).rect["width"] == whole and "10 calls" in find("#flame-detail")[0].text
    find("#flame-reset")[0].click()
    find("#search")[0].send_keys("RESTOCK<")
    assert find("#flame-found")[0].text == f"Found: {share:.1%}"
    assert len(find("#flame-graph .found")) == len(find("#functions tbody tr")) == 1


def test_functions_sort_open_and_follow_the_event(show, recorded):
    find = show(recorded)
    find("#event option")[1].click()
    first = find("#functions tbody tr")[0]
    assert f" {functions(load(recorded))[CHECKSUM]['self'][1]:,} " in first.text
    first.click()
    assert "Called by" in find("tr.detail")[0].text
    assert "shop::descend(int)" in find("tr.detail")[0].text
    find("#functions th button")[6].click()
    calls = [int(cell.text.replace(",", "")) for cell in find("#functions td:nth-child(7)")]
    assert calls == sorted(calls, reverse=True) and calls[0] > calls[-1]


def test_source_text_is_there_only_when_asked_for(show, recorded):
    show(recorded)
    assert "2654435761U" not in Path("page.html").read_text()
    assert "2654435761U" in show(recorded, "--with-source")("#lines tbody tr")[0].text


def test_regions_the_timeline_and_the_roofline_are_drawn(show, browser):
    find = show(HERE / "version-1.json")
    assert [cell.text for cell in find("#regions td:first-child")] == ["solve", "solve / relax"]
    points = browser.execute_script("""return [...document.querySelectorAll('canvas')]
        .map((canvas) => Chart.getChart(canvas).data.datasets[0].data[0])""")
    result = load(HERE / "version-1.json")
    assert [point["y"] for point in points[:-1]] == result["timeline"]["counts"][0]
    assert points[-1]["y"] == points[-1]["operations"] / points[-1]["native_ns"]
    assert "Permission is hereby granted" in Path("page.html").read_text()


def test_a_file_of_totals_alone_is_a_page(show):
    tallis("stat", "-e", "duration_time", "--save", "stat.json", "true")
    find = show("stat.json")
    assert len(find(".card")) == 2 and not any(part.is_displayed() for part in find("section"))


def test_names_stay_text(show, hostile, browser):
    find = show(hostile)
    find("#functions tbody tr")[0].click()
    assert find("#title")[0].text == find("#notes li")[0].text == HOSTILE
    assert HOSTILE in find("tr.detail")[0].text and browser.title != "1" and find("img") == []
