"""Named regions: the code says when to count, and the command line says what."""
from . import _native
from ._counters import Function
from ._decorating import decorate


class Region(_native.Marker):
    """Marks a `with` block, or the calls of the functions it decorates, in the calling thread.

    It is counted only under `tallis stat --regions` or TALLIS_EVENTS.
    """

    __module__ = "tallis"
    __slots__ = ()

    def __call__(self, function: Function) -> Function:
        return decorate(function, self, across_awaits=False)

    def __reduce__(self) -> tuple[type["Region"], tuple[str]]:
        return type(self), (self.name,)

    def __repr__(self) -> str:
        return f"tallis.Region({self.name!r})"
