"""Keeps a task's regions out of a block that another task has left open across an await."""
from contextvars import ContextVar

from ._error import Error

# A token for each open region, the outermost first. A new task inherits its maker's.
Claim = tuple[object, ...]
_latest: ContextVar[Claim] = ContextVar("tallis_regions", default=())


def claim(innermost: Claim = (), its_name: str = "") -> Claim:
    """The extension calls this as a region begins while an event loop runs."""
    if _latest.get()[:len(innermost)] != innermost:
        raise Error(f"another task has the region {its_name!r} open across an await, so it would "
                    "count this task's work. Fix: decorate that task's coroutine with a Region; "
                    "its blocks then pause at each await.", "conflict")
    own = (*innermost, object())
    _latest.set(own)
    return own
