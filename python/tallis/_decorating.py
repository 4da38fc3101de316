"""Puts the work of any kind of function within a block.

Calling a generator or a coroutine function does none of its work, so each step is a block instead.
Another decorator can hide a function's kind, so what a plain call returns is looked at too.
"""
import functools
import inspect
import types
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any, TypeVar, cast

from ._steps import Block, SteppedGenerator, Stepper, Steps, async_generator_function, in_steps

_Function = TypeVar("_Function", bound=Callable[..., Any])

_STEPPED = frozenset({types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType,
                      SteppedGenerator})
_DEFERRING = (AbstractContextManager, AbstractAsyncContextManager, Awaitable, Iterator,
              AsyncIterator)


def _hides_steps(function: Callable[..., Any]) -> bool:
    inner = inspect.unwrap(function)
    if isinstance(inner, functools.partial):
        return _hides_steps(inner.func)
    return any(is_kind(candidate) for candidate in (inner, inspect.unwrap(type(inner).__call__))
               for is_kind in (inspect.isgeneratorfunction, inspect.iscoroutinefunction,
                               inspect.isasyncgenfunction))


def _follow(result: Any, stepper: Stepper) -> Any:
    if inspect.isawaitable(result):
        return stepper.wait(result)
    if inspect.isasyncgen(result):
        return async_generator_function(lambda: result, lambda: stepper)()
    return SteppedGenerator(result, stepper)


def decorate(function: _Function, block: Block, across_awaits: bool) -> _Function:
    if isinstance(function, (staticmethod, classmethod)):
        return cast(_Function, type(function)(decorate(function.__func__, block, across_awaits)))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"{function!r} is not a function. Fix: decorate a function or a method.")
    make_stepper = functools.partial(Stepper, block, across_awaits)

    def plain(*arguments: Any, **keywords: Any) -> Any:
        with block:
            result = function(*arguments, **keywords)
        return _follow(result, make_stepper()) if type(result) in _STEPPED else result

    def hidden(*arguments: Any, **keywords: Any) -> Any:
        stepper = make_stepper()
        result = stepper.step(functools.partial(function, *arguments, **keywords))
        if type(result) in _STEPPED:
            return _follow(result, stepper)
        if isinstance(result, _DEFERRING):
            raise TypeError(f"{function!r} leaves its work to a {type(result).__name__}, where it "
                            "cannot be counted. Fix: put this decorator below the others, next "
                            "to the def.")
        return result

    def generator(*arguments: Any, **keywords: Any) -> Steps:
        return (yield from in_steps(function(*arguments, **keywords), make_stepper().step))

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        return await make_stepper().wait(function(*arguments, **keywords))

    wrapper: Callable[..., Any] = plain
    if inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator_function(function, make_stepper)
    elif _hides_steps(function):
        wrapper = hidden
    return cast(_Function, functools.wraps(function)(wrapper))
