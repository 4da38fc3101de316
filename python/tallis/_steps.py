"""Runs a generator or a coroutine so that each of its steps is a block."""
import contextlib
import types
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any, cast

from . import _native

Block = _native.Set | _native.Marker
Steps = Generator[Any, Any, Any]

_NO_BLOCK = contextlib.nullcontext()


class Stepper:
    """Serves one call. The regions that a step leaves open are closed until the next."""

    def __init__(self, block: Block, across_awaits: bool) -> None:
        self._block = block
        self._across_awaits = across_awaits
        self._suspended: list[bytes] = []

    def step(self, action: Callable[..., Any], *arguments: Any) -> Any:
        with self._block:
            return self._with_regions(action, *arguments)

    def _with_regions(self, action: Callable[..., Any], *arguments: Any) -> Any:
        mark = _native.resume_regions(self._suspended)
        try:
            return action(*arguments)
        finally:
            self._suspended = _native.suspend_regions(mark)

    async def wait(self, work: Awaitable[Any]) -> Any:
        with self._block if self._across_awaits else _NO_BLOCK:
            step = self._with_regions if self._across_awaits else self.step
            return await cast(Awaitable[Any], _awaitable(work, step))


def in_steps(steps: Steps, step: Callable[..., Any]) -> Steps:
    """Like `yield from steps`, with each resumption made by `step`."""
    resume: Callable[[Any], Any] = steps.send
    given = None
    while True:
        try:
            item = step(resume, given)
        except StopIteration as end:
            return end.value
        finally:
            given = None  # an exception that is kept here would keep its own frame alive
        try:
            resume, given = steps.send, (yield item)
        except BaseException as error:
            resume, given = steps.throw, error


@types.coroutine
def _awaitable(work: Awaitable[Any], step: Callable[..., Any]) -> Steps:
    steps = work if isinstance(work, types.GeneratorType) else work.__await__()
    return (yield from in_steps(steps, step))


def async_generator_function(start: Callable[..., Any],
                             make_stepper: Callable[[], Stepper]) -> Callable[..., Any]:
    """It makes the function, since one asynchronous generator cannot delegate to another."""
    async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        items, wait = start(*arguments, **keywords), make_stepper().wait
        step = items.asend(None)
        while True:
            try:
                item = await wait(step)
            except StopAsyncIteration:
                return
            try:
                step = items.asend((yield item))
            except GeneratorExit:
                await wait(items.aclose())
                raise
            except BaseException as error:
                step = items.athrow(error)

    return async_generator


class SteppedGenerator(Generator[Any, Any, Any]):
    """Stands for a returned generator, which may have begun already, or have other users."""

    def __init__(self, steps: Steps, stepper: Stepper) -> None:
        self._steps = steps
        self._step = stepper.step

    def send(self, value: Any) -> Any:
        return self._step(self._steps.send, value)

    def throw(self, *error: Any) -> Any:
        return self._step(self._steps.throw, *error)

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("_steps"), name)

    def __del__(self) -> None:
        # If this is its last user, its `finally` clauses run now.
        if self.gi_frame is not None:
            self._step(delattr, self, "_steps")
