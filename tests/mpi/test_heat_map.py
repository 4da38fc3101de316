"""A job's page, in Chromium."""

from conftest import write_job

HOSTILE = '</script><img src=x onerror="document.title=1">'
RED = [190, 30, 45]


def labels(find):
    return [label.get_attribute("title") for label in find("#heat .code.label")]


def test_a_few_ranks_have_a_box_each(show):
    write_job(4, ranks=[0, 1, 2])
    find = show("tallis.json")
    boxes = find("#heat .strip")[labels(find).index("phase 1 / step 2")].find_elements("xpath", "*")
    assert [int(box.text.replace("−", "-")[:-1]) > 150 for box in boxes[:3]] == [False, False, True]
    assert boxes[3].get_attribute("title").endswith("rank 3: missing")
    assert find("#outliers td")[0].text == "phase 1/step 2" and find("#outliers td")[2].text == "2"
    assert "rank 3 is missing" in find("#notes")[0].text
    find("#search")[0].send_keys("phase 1 / step 2")
    find("#event option")[2].click()
    assert labels(find) == ["the total", "phase 1 / step 2"]
    assert find("#ranks p")[0].text.startswith("loads (exact, incomplete) over 3 of 4 ranks")


def test_one_rank_in_ten_thousand_keeps_its_colour(show, browser):
    write_job(10_000, ranks=range(6600, 6700))
    find = show("tallis.json")
    canvas = find("#heat canvas")[labels(find).index("phase 1 / step 2")]
    pixels = browser.execute_script(
        "return [...arguments[0].getContext('2d').getImageData(0, 0, 500, 1).data]", canvas)
    assert [column for column in range(500) if pixels[4 * column:][:3] == RED] == [6666 // 20]
    assert labels(find)[-1] == "missing ranks"


def test_totals_alone_make_a_map(show):
    write_job(3, regions=None, profile=None)
    assert labels(show("tallis.json")) == ["the total"]


def test_names_and_hosts_stay_text(show, browser):
    def change(rank, result):
        result["machine"]["host"] = result["regions"]["rows"]["name"][7] = HOSTILE
    write_job(4, change=change)
    find = show("tallis.json")
    assert f"phase 1 / {HOSTILE}" in labels(find) and find("#outliers td")[4].text == HOSTILE
    assert browser.title != "1" and find("img") == []
