import contextlib
import copy
import ctypes
import gc
import os
import pickle
import random
import re
import subprocess
import sys
import weakref

import numpy
import pytest
from conftest import BUILD, SOURCE, TALLIS, flops, python, run, write

import tallis


def test_numpys_operations_are_exact():
    doubles, singles = numpy.ones(102_400), numpy.ones(768, numpy.float32)
    with tallis.Counters("PAPI_DP_OPS", "PAPI_SP_OPS") as counters:
        doubles * doubles + doubles
        singles * singles
    assert counters.counts() == {"PAPI_DP_OPS": 204_800, "PAPI_SP_OPS": 768}


def test_readings_carry_their_labels():
    with tallis.Counters("load-bytes,task-clock", formulas={"twice": "2 * load-bytes"}) as counters:
        flops(10)
    loaded, clock, twice = counters.read()
    assert loaded[2:] == ("bytes", "exact", 1, False, None)
    assert clock[2:] == ("ns", "measured", 1, True, None)
    assert twice.value == 2 * loaded.value == 2 * counters["LOAD_BYTES"] > 0
    assert counters.method == "exact"
    assert "ns (measured, perturbed)" in repr(counters)
    assert pickle.loads(pickle.dumps(counters.read())) == counters.read()


@pytest.mark.parametrize("scope", ["thread", "descendants", "process"])
def test_an_empty_block_has_a_small_constant_count(scope):
    counters = tallis.Counters("instructions", scope=scope)

    def empty():
        counters.reset()
        with counters:
            pass
        return counters["instructions"]

    counts, litter = [], []
    for _ in range(1000):
        counts.append(empty())
        litter.append(counts.append)  # the heap's state must not matter
    assert len(set(counts[100:])) == 1
    assert 0 < counts[-1] < 500
    assert max(counts) < 1500


def test_blocks_starts_and_resets_follow_a_simple_model():
    choose = random.Random(1).choice
    counters = tallis.Counters("PAPI_DP_OPS")
    depth = expected = starts = 0
    for _ in range(1000):
        action = choose(["__enter__", "__exit__", "__exit__", "start", "stop", "reset"])
        getattr(counters, action)()
        before = depth
        depth = {"__enter__": depth + 1, "__exit__": max(depth - 1, 0), "start": max(depth, 1),
                 "stop": 0, "reset": depth}[action]
        starts += depth > 0 == before
        if action == "reset":
            expected, starts = 0, min(depth, 1)
        flops(3)
        expected += 3 * (depth > 0)
        assert (counters.running, counters.starts) == (depth > 0, starts)
        if depth == 0:
            assert counters["PAPI_DP_OPS"] == expected
    counters.stop()


def test_an_exit_stack_takes_them_and_lets_them_go():
    with contextlib.ExitStack() as stack:
        counters = stack.enter_context(tallis.Counters("PAPI_DP_OPS"))
        flops(5)
    with counters:
        flops(1)
    assert counters["PAPI_DP_OPS"] == 6
    watched = weakref.ref(counters)
    del counters
    assert watched() is None


def test_an_exception_passes_and_stops_the_counters():
    with pytest.raises(ZeroDivisionError), tallis.Counters("PAPI_DP_OPS") as counters:
        flops(5)
        1 // 0
    flops(5)
    assert (counters.running, counters["PAPI_DP_OPS"]) == (False, 5)


def test_models_serve_only_on_request():
    with pytest.raises(tallis.Error, match="model") as refusal:
        tallis.Counters("cache-misses")
    assert refusal.value.status == "unavailable"
    assert python("""
        import tallis
        with tallis.Counters("cycles", model=True) as counters:
            sum(range(1000))
        print(counters.read()[0].origin, counters["cycles"] > 1000)""") == "modelled True\n"


@pytest.mark.parametrize("events, options, status, cause", [
    ([], {}, "invalid", "no event"),
    ([" "], {}, "invalid", "empty"),
    (["instrctions"], {}, "unknown_event", "instrctions"),
    (["loads"], {"scope": "all"}, "invalid", "scope is 'all'"),
    (["loads"], {"method": "fast"}, "invalid", "method is 'fast'"),
    (["loads"], {"domain": "kernel"}, "unavailable", "user mode only"),
    (["loads"], {"formulas": {"bad": "loads +"}}, "invalid", "formula"),
    (["loads"], {"pid": 1, "cpu": 0}, "invalid", "pid and cpu"),
])
def test_a_refusal_names_its_cause_and_fix(events, options, status, cause):
    with pytest.raises(tallis.Error, match=f"{cause}.*Fix: ") as refusal:
        tallis.Counters(*events, **options)
    sent = pickle.loads(pickle.dumps(refusal.value))
    assert (sent.status, str(sent)) == (status, str(refusal.value))


def test_misuse_raises_pythons_own_errors():
    counters = tallis.Counters("loads")
    for error, misuse in [(TypeError, lambda: tallis.Counters(["loads"])),
                          (ValueError, lambda: tallis.Counters("loads\0stores")),
                          (ValueError, lambda: tallis.Region("a\0b")),
                          (TypeError, lambda: tallis.Region(flops)),
                          (KeyError, lambda: counters["stores"]),
                          (TypeError, lambda: list(counters)),
                          (TypeError, lambda: copy.copy(counters))]:
        with pytest.raises(error):
            misuse()


def test_an_incomplete_value_appears_only_with_its_mark():
    with tallis.Counters("loads", formulas={"broken": "loads / system-calls"}) as counters:
        pass
    for look in counters.read, counters.counts, lambda: counters["broken"]:
        with pytest.raises(tallis.Error, match="zero") as refusal:
            look()
        assert refusal.value.status == "incomplete"
    assert counters["loads"] > 0
    assert [reading.missed is None for reading in counters.read(partial=True)] == [True, False]
    assert "broken incomplete" in repr(counters)


def test_an_exported_double_is_a_float():
    write("library.c", """
        #include <tallis/export.h>
        static int64_t quarter(void* unused) { return 0x3fd0000000000000; }
        void publish(void) {
            tallis_export* event;
            tallis_export_event(&(tallis_export_spec){.name = "solver::residual", .read = quarter,
                .flags = TALLIS_EXPORT_REAL | TALLIS_EXPORT_INSTANT}, &event);
        }""")
    run("cc", "-shared", "-fPIC", "library.c", f"-I{SOURCE}/include", f"-L{BUILD}/lib", "-ltallis",
        "-o", "library.so")
    ctypes.CDLL("./library.so").publish()
    with tallis.Counters("sde:::solver::residual") as counters:
        pass
    assert counters["sde:::solver::residual"] == 0.25


def test_another_process_can_be_attached():
    if not tallis.describe("perf:::page-faults", method="auto").available:
        pytest.skip("perf_event_open is forbidden here")
    program = "input(); kept = b'x' * (64 << 20)"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as child:
        with tallis.Counters("page-faults", pid=child.pid, method="auto") as counters:
            child.communicate(b"\n")
    assert counters["page-faults"] >= 32


def test_listed_means_countable():
    everything = tallis.events(all=True)
    assert tallis.events() == [event for event in everything if event.available]
    assert all("Fix: " in event.refusal and event.origin is None
               for event in everything if not event.available)
    assert tallis.describe("PAPI_DP_OPS") in tallis.events()
    for event in tallis.events():
        if event.origin == "exact":
            assert tallis.Counters(event.name).read()[0].unit == event.unit


def test_nothing_leaks():
    def use():
        with tallis.Counters("loads", "task-clock") as counters, tallis.Region("work"):
            counters.read()
        with pytest.raises(tallis.Error):
            tallis.describe("nothing")

    def holdings():
        for _ in range(300):
            use()
        gc.collect()
        return numpy.array([len(os.listdir("/proc/self/fd")), sys.getallocatedblocks(),
                            sys.getrefcount(None), sys.getrefcount(tallis.Counters),
                            sys.getrefcount(tallis.Region)])

    holdings()
    assert abs(holdings() - holdings()).max() < 100


def test_the_words_match_the_c_header():
    header = (SOURCE / "include/tallis/tallis.h").read_text()

    def words(kind, prefix):
        body = re.search(rf"enum tallis_{kind} {{(.*?)}}", header, re.DOTALL)[1]
        return tuple(word.lower() for word in re.findall(rf"TALLIS_{prefix}(\w+) =", body))

    assert tallis._error._STATUSES == words("status", "")
    for kind in "scope", "method", "domain", "origin":
        assert getattr(tallis._options, f"{kind.upper()}S") == words(kind, f"{kind.upper()}_")
    assert run(TALLIS, "--version") == f"tallis {tallis.__version__}\n"
