import sys
from pathlib import Path

import pytest
from conftest import TALLIS, python, run, write

import tallis

WORK = """
        import asyncio, multiprocessing, os, threading
        import tallis

        def flops(count):
            value = 1.0
            for _ in range(count):
                value = value + 0.5
"""


def regions_of(program):
    run(TALLIS, "stat", "--regions", "-e", "PAPI_DP_OPS", "--save", "run.json", sys.executable,
        write("program.py", WORK + program))
    return sorted((row["path"], row["calls"], row["inclusive"], row["exclusive"])
                  for row in tallis.load("run.json").regions)


def test_regions_nest_and_belong_to_their_threads_and_processes():
    assert regions_of("""
        inner = tallis.Region("inner é")(flops)
        assert tallis.regions_are_measured()
        inner(1000)
        tallis.Region("inner é").reset()
        with tallis.Region("outer"):
            flops(1)
            inner(10), inner(10)
        for worker in (threading.Thread(target=inner, args=[300]),
                       multiprocessing.get_context("fork").Process(target=inner, args=[400])):
            worker.start(), worker.join()""") == [
        ("inner é", 0, 0, 0), ("inner é", 1, 300, 300), ("inner é", 1, 400, 400),
        ("outer", 1, 21, 1), ("outer/inner é", 2, 20, 20)]


def test_the_regions_of_tasks_stay_apart():
    assert regions_of("""
        async def task(each):
            for _ in range(3):
                flops(each)
                await asyncio.sleep(0)

        async def main():
            await asyncio.gather(tallis.Region("a")(task)(1), tallis.Region("b")(task)(10))

        asyncio.run(main())""") == [("a", 4, 3, 3), ("b", 4, 30, 30)]


def test_regions_do_nothing_unless_asked():
    with tallis.Region("quiet") as region:
        assert not tallis.regions_are_measured()
    assert (region.name, list(Path().iterdir())) == ("quiet", [])


def test_a_crash_leaves_a_journal_whose_regions_are_incomplete():
    python(WORK + """
        with tallis.Region("open"):
            tallis.Region("ended")(flops)(5)
            os._exit(0)""", TALLIS_EVENTS="PAPI_DP_OPS")
    [journal] = Path().glob("*.journal")
    for partial, shown in (False, None), (True, 5):
        assert [(row["state"], row["inclusive"])
                for row in tallis.load(journal, partial=partial).regions] == [
            ("incomplete", shown)] * 2


def test_a_block_pauses_with_its_generator():
    assert regions_of("""
        def steps():
            with tallis.Region("inner"), tallis.Region("innermost"):
                try:
                    flops(10)
                    yield
                    flops(10)
                    yield
                finally:
                    flops(1)

        for _ in tallis.Region("whole")(steps)():
            flops(1000)
        for _ in tallis.Region("dropped")(lambda: steps())():
            flops(1000)
            break""") == [
        ("dropped", 3, 11, 0), ("dropped/inner", 2, 11, 0), ("dropped/inner/innermost", 2, 11, 11),
        ("whole", 3, 21, 0), ("whole/inner", 3, 21, 0), ("whole/inner/innermost", 3, 21, 21)]


TASKS = """
        async def task(name, each):
            with tallis.Region(name):
                flops(each)
                await asyncio.sleep(0)
                flops(each)

        async def together(*tasks):
            await asyncio.gather(*tasks)
"""


def test_a_block_pauses_with_its_coroutine():
    assert regions_of(TASKS + """
        @tallis.Region("items")
        async def items():
            with tallis.Region("inner"):
                yield await task("c", 100)
                flops(1)

        async def consume():
            async for _ in items():
                flops(1000)

        marked, counted = tallis.Region("co")(task), tallis.Counters("page-faults")(task)
        asyncio.run(together(marked("a", 1), marked("a", 2), counted("b", 10), consume()))""") == [
        ("b", 2, 20, 20), ("co", 4, 6, 0), ("co/a", 4, 6, 6),
        ("items", 3, 201, 0), ("items/inner", 3, 201, 1), ("items/inner/c", 2, 200, 200)]


@pytest.mark.parametrize("second", "ab")
def test_a_block_within_another_tasks_is_refused(second):
    program = WORK + TASKS + f"""
        asyncio.run(together(task("a", 1), task("{second}", 10)))"""
    python(program)
    assert "another task has the region 'a' open" in python(program, status=1,
                                                            TALLIS_EVENTS="PAPI_DP_OPS")


def test_tasks_made_within_a_block_belong_to_it():
    rows = regions_of(TASKS + """
        async def main():
            with tallis.Region("main"):
                await together(*(tallis.Region("co")(task)("a", each) for each in (1, 10)))
                await task("b", 100)

        asyncio.run(main())""")
    assert [row[0] for row in rows] == ["main", "main/b", "main/co", "main/co/a"]
    assert rows[-1] == ("main/co/a", 4, 22, 22)


def test_a_block_that_outlives_its_parent_leaves_it():
    assert regions_of("""
        def steps():
            with tallis.Region("inner"):
                flops(1)
                yield
                flops(10)

        running = steps()
        with tallis.Region("outer"):
            next(running)
        list(running)""") == [("inner", 1, 10, 10), ("outer", 1, 1, 0), ("outer/inner", 1, 1, 1)]
