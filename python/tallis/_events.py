"""What can be counted here, and why the rest cannot."""
from typing import NamedTuple

from . import _native
from ._error import Error
from ._options import ORIGINS, Method, Origin, Scope, configure


class Event(NamedTuple):
    name: str
    description: str
    unit: str
    available: bool
    origin: Origin | None  # these three only if it is available
    source: str
    formula: str
    refusal: str  # otherwise, the cause and the fix
    instant: bool = False  # a level, such as a temperature
    real: bool = False  # its values are floats


def described(native: _native.Set, event: str) -> Event:
    name, text, unit, source, formula, refusal, origin, instant, real = native._describe(event)
    return Event(name, text, unit, not refusal, None if refusal else ORIGINS[origin], source,
                 formula, refusal, bool(instant), bool(real))


def describe(event: str, *, scope: Scope = "process", method: Method | None = None,
             model: bool | None = None) -> Event:
    """One event, as Counters with these options would count it."""
    native = _native.Set()
    configure(native, scope, method, model)
    return described(native, event)


def events(*, all: bool = False, scope: Scope = "process", method: Method | None = None,
           model: bool | None = None) -> list[Event]:
    """The events that Counters with these options can count; with `all`, the others too."""
    native = _native.Set()
    configure(native, scope, method, model)
    found = []
    for name in _native.event_names():
        try:
            found.append(described(native, name))
        except Error as error:  # a vendor's table may use a field that this kernel lacks
            found.append(Event(name, "", "", False, None, "", "", str(error)))
    return [event for event in found if all or event.available]
