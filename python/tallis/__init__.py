"""Performance counters, with or without a PMU.

    with tallis.Counters("instructions") as counters:
        work()
    print(counters["instructions"])
"""
from ._counters import Counters, Reading
from ._error import Error
from ._events import Event, describe, events
from ._native import regions_are_measured
from ._native import version as __version__
from ._options import Domain, Method, Origin, Scope
from ._region import Region
from ._result import Record, Result, load

__all__ = ["Counters", "Domain", "Error", "Event", "Method", "Origin", "Reading", "Record",
           "Region", "Result", "Scope", "__version__", "describe", "events", "load",
           "regions_are_measured"]
