"""Puts the work of any kind of function within a block.

Calling a generator or a coroutine function does none of its work, so each step is a block instead.
"""
import functools
import inspect
import types
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any, TypeVar, cast

from . import _native

Block = _native.Set | _native.Marker
Steps = Generator[Any, Any, Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _in_steps(block: Block, steps: Steps) -> Steps:
    """Like `yield from steps`, with the block closed whenever they are suspended."""
    resume: Callable[[Any], Any] = steps.send
    given = None
    while True:
        try:
            with block:
                item = resume(given)
        except StopIteration as end:
            return end.value
        finally:
            given = None  # an exception that is kept here would keep its own frame alive
        try:
            resume, given = steps.send, (yield item)
        except BaseException as error:
            resume, given = steps.throw, error


@types.coroutine
def _await_in_steps(block: Block, work: Awaitable[Any]) -> Steps:
    return (yield from _in_steps(block, work.__await__()))


async def _await_within(block: Block, work: Awaitable[Any]) -> Any:
    with block:
        return await work


def decorate(function: _Function, block: Block, across_awaits: bool) -> _Function:
    if isinstance(function, (staticmethod, classmethod)):
        return cast(_Function, type(function)(decorate(function.__func__, block, across_awaits)))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"{function!r} is not a function. Fix: decorate a function or a method.")
    wait = _await_within if across_awaits else _await_in_steps

    def plain(*arguments: Any, **keywords: Any) -> Any:
        with block:
            return function(*arguments, **keywords)

    def generator(*arguments: Any, **keywords: Any) -> Steps:
        return (yield from _in_steps(block, function(*arguments, **keywords)))

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        return await wait(block, function(*arguments, **keywords))

    async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        items = function(*arguments, **keywords)
        step = items.asend(None)
        while True:
            try:
                item = await wait(block, step)
            except StopAsyncIteration:
                return
            try:
                step = items.asend((yield item))
            except GeneratorExit:
                await wait(block, items.aclose())
                raise
            except BaseException as error:
                step = items.athrow(error)

    wrapper: Callable[..., Any] = plain
    if inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator
    return cast(_Function, functools.wraps(function)(wrapper))
