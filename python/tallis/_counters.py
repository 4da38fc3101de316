"""Counters that start, stop and are read together."""
import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn, TypeVar

from . import _native
from ._decorating import decorate
from ._error import Error
from ._events import described
from ._options import METHODS, ORIGINS, Domain, Method, Origin, Scope, configure

Function = TypeVar("Function", bound=Callable[..., Any])


class Reading(NamedTuple):
    name: str
    value: int | float  # a float only for an exported event of that type
    unit: str
    origin: Origin
    coverage: float  # the share of the time that it really counted
    perturbed: bool  # taken while translation slowed the program
    missed: str | None  # why `value` is only a part of the count, and the fix


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "-")


class Counters(_native.Set):
    """Counts the events within `with` blocks, or within the calls of the functions it decorates.

    It begins stopped, at 0, and adds up over blocks until `reset`. Blocks may nest and overlap: it
    runs while any is open. `formulas` names derived events. One of `pid`, `tid`, `cpu` and `cgroup`
    counts that in place of this program.
    """

    __module__ = "tallis"

    def __init__(self, *events: str, scope: Scope = "process", method: Method | None = None,
                 model: bool | None = None, domain: Domain = "user", multiplex: bool = False,
                 formulas: Mapping[str, str] | None = None, pid: int | None = None,
                 tid: int | None = None, cpu: int | None = None, cgroup: str | None = None) -> None:
        if not events and not formulas:
            raise Error('there is no event. Fix: name one, as in Counters("instructions").')
        self._scope = scope
        configure(self, "thread" if tid is not None else scope, method, model, domain, multiplex)
        if pid is not None or tid is not None or cpu is not None or cgroup is not None:
            self._attach(pid=pid, tid=tid, cpu=cpu, cgroup=cgroup)
        for event in events:
            if not isinstance(event, str):
                raise TypeError(f"an event is a {type(event).__name__}, not a str. Fix: give each "
                                'name as an argument, as in Counters("loads", "stores").')
            self._add(event)
        # Only exported events, whose names are library::event, hold doubles.
        self._doubles = [name for name, *_ in self._snapshot()
                         if described(self, name).real] if "::" in "".join(events) else []
        for name, formula in formulas.items() if formulas else ():
            self._add(name, formula)
        self._prepare()

    def _attach(self, **targets: int | str | None) -> None:
        given = {kind: target for kind, target in targets.items() if target is not None}
        if len(given) > 1:
            raise Error(f"{' and '.join(given)} exclude each other. Fix: give one of them.")
        kind, target = given.popitem()
        getattr(self, f"_attach_{kind}")(target)

    def __call__(self, function: Function) -> Function:
        # Other tasks are part of the process, but not of a coroutine's own work.
        return decorate(function, self, across_awaits=self._scope == "process")

    def read(self, *, partial: bool = False) -> list[Reading]:
        """The values with their labels. An incomplete one is an Error, unless `partial` is set."""
        readings = [
            Reading(name, self._number(name, value), unit, ORIGINS[origin], coverage,
                    bool(perturbed), missed)
            for name, value, unit, origin, coverage, perturbed, missed in self._snapshot()]
        return readings if partial else [_complete(reading) for reading in readings]

    def counts(self) -> dict[str, int | float]:
        """The bare values, by name."""
        return {reading.name: reading.value for reading in self.read()}

    def __getitem__(self, event: str) -> int | float:
        if not isinstance(event, str):
            raise TypeError("counters are indexed by an event's name; read() gives them in order")
        readings = self.read(partial=True)
        for reading in sorted(readings, key=lambda reading: reading.name != event):
            if _plain(reading.name) == _plain(event):
                return _complete(reading).value
        raise KeyError(f"{event} is not among {', '.join(reading.name for reading in readings)}")

    def _number(self, name: str, bits: int) -> int | float:
        if name not in self._doubles:
            return bits
        return float(struct.unpack("d", struct.pack("q", bits))[0])

    @property
    def running(self) -> bool:
        return bool(self._state()[0])

    @property
    def method(self) -> Method:
        """How the CPU events are counted; "auto" if there are none."""
        return METHODS[self._state()[1]]

    @property
    def starts(self) -> int:
        """How many periods the values add up."""
        return self._state()[2]

    def __repr__(self) -> str:
        def show(reading: Reading) -> str:
            if reading.missed is not None:
                return f"{reading.name} incomplete"
            marks = reading.origin + (", perturbed" if reading.perturbed else "")
            amount = f"{reading.value:,} {reading.unit}".rstrip()
            return f"{reading.name} {amount} ({marks})"
        return f"<tallis.Counters: {'; '.join(map(show, self.read(partial=True)))}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("counters belong to one process, and cannot be pickled or copied. "
                        "Fix: pass on what read() or counts() returns.")


def _complete(reading: Reading) -> Reading:
    if reading.missed is not None:
        raise Error(f"the count of {reading.name!r} is incomplete: {reading.missed}", "incomplete")
    return reading
