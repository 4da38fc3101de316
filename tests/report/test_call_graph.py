"""Exact call graphs, through every way from one function to another."""

import pytest

from conftest import calls_of, functions, record_exactly

CHAIN = {(f"link_{number}", f"link_{number + 1}"): 10 for number in range(1, 5)}
# Every call among the program's own functions, and the function that holds nearly all the work.
GRAPHS = {
    "twice": ({("main", "apply"): 10, ("apply", "outer"): 10, ("outer", "apply"): 10,
               ("apply", "inner"): 10, ("inner", "work"): 10}, "outer"),
    "chain": ({("main", "link_1"): 10, **CHAIN, ("link_5", "work"): 10}, "link_4"),
    "circle": ({("main", "ping"): 10, ("ping", "pong"): 1000, ("pong", "ping"): 990}, None),
    "switch": ({("main", "switch_from"): 10, ("coroutine", "switch_from"): 10}, None),
    "signal": ({("main", "catch_signal"): 10, ("catch_signal", "work"): 10}, "main"),
    "handler": ({("chain_handler", "link_3"): 10, ("link_3", "link_4"): 10,
                 ("link_4", "link_5"): 10, ("link_5", "work"): 10}, "link_3"),
    "fall": ({("main", "falling"): 10, ("falling", "fallen"): 10, ("fallen", "work"): 10},
             "fallen"),
    "vfork": ({("main", "spawn"): 10, ("spawn", "work"): 10}, "main"),
}
OWN = {name for edges, _ in GRAPHS.values() for edge in edges for name in edge} - {
    "coroutine", "chain_handler"}


@pytest.fixture(scope="module", params=["-Wl,-z,lazy", "-static"])
def program(build, request):
    return build("transfers.c", request.param)


@pytest.mark.parametrize("way", GRAPHS)
def test_calls_and_totals(program, way):
    edges, holder = GRAPHS[way]
    result = record_exactly("-e", "instructions,taken-branches,cycles", "--model", program, way)
    found = functions(result)
    assert found["main"]["calls"] == 1
    assert {edge: call["calls"] for edge, call in calls_of(result).items()
            if edge[1] in OWN - {"main"}} == edges
    if holder:
        assert found[holder]["total"][0] >= found["work"]["self"][0] > 30_000
    for column, event in enumerate(result["events"]):
        for table in result["profile"]["functions"], result["profile"]["frames"]:
            assert sum(counts[column] for counts in table["self"]) == event["totals"][0]


def test_frames_have_only_what_the_models_found(program):
    result = record_exactly("-e", "l1-data-misses", "--model", program, "fall")
    own = [counts[0] for counts in result["profile"]["frames"]["self"]]
    assert min(own) >= 0 and sum(own) == result["events"][0]["totals"][0]


def test_the_lazy_resolver_calls_no_library_function(build):
    result = record_exactly(build("transfers.c", "-Wl,-z,lazy"), "signal")
    into = {caller: call["calls"] for (caller, callee), call in calls_of(result).items()
            if callee in ("raise", "gsignal")}
    assert into == {"catch_signal": 10}
