import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from conftest import TALLIS, flops, python, run, write

import tallis


@pytest.mark.parametrize("scope, expected", [("process", 80_007), ("thread", 7)])
def test_a_pool_from_before_the_block(scope, expected):
    array = numpy.ones(10_000)
    counters = tallis.Counters("PAPI_DP_OPS", scope=scope)
    with counters:  # a start with no other thread must not hide those that come later
        pass
    with ThreadPoolExecutor(4) as pool:
        together = threading.Barrier(5)
        for _ in range(4):
            pool.submit(lambda: (together.wait(), array + array + array, together.wait()))
        with counters:
            flops(7)
            together.wait(), together.wait()
    assert counters["PAPI_DP_OPS"] == expected


def test_a_blas_pool_is_counted_in_full():
    matrix = numpy.ones((400, 400))
    counts = set()
    for _ in range(3):
        with tallis.Counters("PAPI_DP_OPS") as counters:
            matrix @ matrix
        counts.add(counters["PAPI_DP_OPS"])
    [count] = counts
    assert 2 * 400**3 <= count < 2.05 * 400**3  # a BLAS also scales by alpha and beta


def test_threads_share_a_decorated_function():
    counters = tallis.Counters("PAPI_DP_OPS")
    work = counters(flops)
    threads = [threading.Thread(target=lambda: [work(20_000) for _ in range(10)]) for _ in range(4)]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert (counters["PAPI_DP_OPS"], counters.running) == (800_000, False)


def test_each_thread_has_counters_of_its_own():
    def count(amount):
        with tallis.Counters("PAPI_DP_OPS", scope="thread") as counters:
            flops(amount)
        return counters["PAPI_DP_OPS"]

    amounts = list(range(50_000, 50_008))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, amounts)) == amounts


def test_threads_are_reached_in_a_program_that_is_itself_counted():
    program = write("program.py", """
        from concurrent.futures import ThreadPoolExecutor
        import tallis

        with ThreadPoolExecutor(1) as pool:
            pool.submit(print).result()
            with tallis.Counters("PAPI_DP_OPS") as counters:
                pool.submit(sum, [0.5] * 1000, 0.0).result()
        print("enough:", counters["PAPI_DP_OPS"] >= 1000)""")
    assert "enough: True" in run(TALLIS, "stat", "-e", "instructions", sys.executable, program)


def test_a_second_thread_cannot_slip_into_thread_scope():
    with tallis.Counters("loads", scope="thread") as counters, ThreadPoolExecutor() as pool:
        with pytest.raises(tallis.Error, match="another thread"):
            pool.submit(counters(flops), 1).result()
        assert counters.running


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_are_counted_from_outside_and_inside(method):
    output = python(f"""
        import multiprocessing
        import tallis

        def work(amount):
            value = 1.0
            for _ in range(amount):
                value = value + 0.5

        def count(amount):
            with tallis.Counters("PAPI_DP_OPS") as counters:
                work(amount)
            return counters.read()[0]

        if __name__ == "__main__":
            context = multiprocessing.get_context("{method}")
            with tallis.Counters("PAPI_DP_OPS") as outer, context.Pool(2) as pool:
                pool.map(work, [250_000] * 4)
                print(*[reading.value for reading in pool.map(count, [10, 20])])
            print(outer["PAPI_DP_OPS"])""")
    *inside, outside = map(int, output.split())
    assert inside == [10, 20]
    assert 1_000_030 <= outside < 1_020_000  # starting Python takes some too


def test_a_forked_child_cannot_read_its_parents_count():
    assert python("""
        import os
        import tallis
        with tallis.Counters("loads") as counters:
            child = os.fork()
        if child:
            os.wait()
        try:
            print(counters["loads"] > 0)
        except tallis.Error as error:
            print(error.status)""") == "incomplete\nTrue\n"


@pytest.mark.parametrize("wait", ["while True: pass", "time.sleep(100)",
                                  "asyncio.run(asyncio.sleep(100))"])
def test_ctrl_c_ends_the_block_and_the_program(wait):
    program = write("program.py", f"""
        import asyncio, signal, threading, time
        import tallis
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        try:
            with tallis.Counters("instructions") as counters:
                print(flush=True)
                {wait}
        finally:
            print(counters.running, counters["instructions"] > 0)""")
    with subprocess.Popen([sys.executable, program], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as child:
        child.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(0.3)
        os.kill(child.pid, signal.SIGINT)
        output, errors = child.communicate(timeout=30)
    assert (child.returncode, output) == (-signal.SIGINT, "False True\n")
    assert errors.endswith("KeyboardInterrupt\n")


@pytest.mark.skipif(sys.version_info >= (3, 14),
                    reason="this Python can be interrupted between any __enter__ and its block")
def test_no_interruption_leaves_the_counters_running():
    assert python("""
        import signal
        import tallis
        counters = tallis.Counters("instructions")
        decorated = counters(len)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        left_running = 0
        for round in range(2000):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-6 * (1 + round % 50))
                while True:
                    with counters:
                        pass
                    decorated("")
            except KeyboardInterrupt:
                left_running += counters.running
        print(left_running, counters["instructions"] > 0)""") == "0 True\n"


def test_the_program_may_end_while_counting():
    assert python("""
        import threading
        import tallis
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        counters = tallis.Counters("instructions")
        counters.start()
        raise SystemExit(3)""", status=3) == ""
