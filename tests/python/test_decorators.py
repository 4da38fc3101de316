import asyncio
import contextlib
import functools
import inspect

import pytest
from conftest import flops

import tallis


@pytest.fixture
def counters():
    return tallis.Counters("PAPI_DP_OPS", scope="thread")


def test_recursion_is_counted_once(counters):
    @counters
    def descend(depth, *, each=2):
        """Its own words."""
        flops(each)
        return depth and 1 + descend(depth - 1, each=each)

    assert descend(9, each=3) == 9
    flops(100)
    assert (counters["PAPI_DP_OPS"], counters.starts) == (30, 1)
    assert (descend.__name__, descend.__doc__) == ("descend", "Its own words.")
    assert str(inspect.signature(descend)) == "(depth, *, each=2)"


def test_methods_of_each_kind(counters):
    class Solver:
        @counters
        def plain(self):
            flops(1)

        @counters
        @classmethod
        def of_class(cls):
            flops(10)

        @counters
        @staticmethod
        def static():
            flops(100)

    Solver().plain(), Solver().of_class(), Solver().static()
    assert counters["PAPI_DP_OPS"] == 111
    with pytest.raises(TypeError, match="not a function"):
        counters(Solver)


def test_a_generator_is_counted_without_its_consumer(counters):
    @counters
    def steps():
        flops((yield "first"))
        try:
            yield "second"
        except KeyError:
            flops(10)
        try:
            yield "third"
        finally:
            flops(100)
        return "end"

    for finish in "close", "__next__":
        running = steps()
        assert [next(running), running.send(1), running.throw(KeyError())] == [
            "first", "second", "third"]
        flops(5000)
        with contextlib.nullcontext() if finish == "close" else pytest.raises(
                StopIteration, match="end"):
            getattr(running, finish)()
    assert (counters["PAPI_DP_OPS"], counters.running) == (222, False)


async def take_turns(each):
    for _ in range(3):
        flops(each)
        await asyncio.sleep(0)
    return each


def test_a_coroutine_is_counted_without_other_tasks(counters):
    async def main():
        return await asyncio.gather(counters(take_turns)(1), take_turns(1000),
                                    counters(take_turns)(10))

    assert inspect.iscoroutinefunction(counters(take_turns))
    assert asyncio.run(main()) == [1, 1000, 10]
    assert counters["PAPI_DP_OPS"] == 33


def test_in_process_scope_a_coroutine_takes_in_the_threads_that_it_awaits():
    counters = tallis.Counters("PAPI_DP_OPS")

    @counters
    async def offload():
        await asyncio.to_thread(flops, 100_000)

    asyncio.run(offload())
    assert 100_000 <= counters["PAPI_DP_OPS"] < 100_100  # the event loop reckons with times


def test_cancelling_reaches_the_coroutine(counters):
    @counters
    async def wait():
        try:
            await asyncio.Event().wait()
        finally:
            flops(7)

    async def main():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(wait(), 0.01)

    asyncio.run(main())
    assert (counters["PAPI_DP_OPS"], counters.running) == (7, False)


def test_an_asynchronous_generator(counters):
    @counters
    async def steps():
        try:
            yield await take_turns((yield "first"))
        except KeyError:
            yield "caught"
        finally:
            await take_turns(100)

    async def main():
        running = steps()
        seen = [await anext(running), await running.asend(2), await running.athrow(KeyError())]
        flops(5000)
        await running.aclose()
        return seen

    assert asyncio.run(main()) == ["first", 2, "caught"]
    assert counters["PAPI_DP_OPS"] == 306


def passed_on(function):
    return functools.wraps(function)(lambda *arguments: function(*arguments))


@pytest.mark.parametrize("hide", [passed_on, lambda function: lambda *given: function(*given)])
def test_what_another_decorator_hides(counters, hide):
    def steps():
        yield flops(10)

    async def items():
        yield flops(100)

    async def main():
        await asyncio.create_task(counters(hide(take_turns))(1))
        async for _ in counters(hide(items))():
            flops(5000)

    asyncio.run(main())
    for _ in counters(hide(steps))():
        flops(5000)
    assert counters["PAPI_DP_OPS"] == 113


def test_an_object_whose_call_is_a_coroutine(counters):
    class Handler:
        async def __call__(self):
            return await take_turns(10)

    assert (asyncio.run(counters(Handler())()), counters["PAPI_DP_OPS"]) == (10, 30)


def test_a_returned_generator_may_have_begun_and_be_shared(counters):
    def receive():
        while True:
            flops((yield))

    shared = receive()
    next(shared)
    get = counters(lambda: shared)
    get().send(1), get().send(10), shared.send(5000)
    assert counters["PAPI_DP_OPS"] == 11


def test_a_context_manager_is_counted_from_below_and_refused_from_above(counters):
    def steps():
        yield flops(1)
        flops(10)

    async def items():
        yield

    for manager in contextlib.contextmanager(steps), contextlib.asynccontextmanager(items):
        with pytest.raises(TypeError, match="Fix: put this decorator below"):
            counters(manager)()
    with contextlib.contextmanager(counters(steps))():
        flops(5000)
    assert counters["PAPI_DP_OPS"] == 11
