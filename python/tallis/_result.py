"""Result files, as lists of flat records: one for each row of a table and each event."""
import json
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from . import _native

Record = dict[str, Any]

_LABELS = ("unit", "origin", "perturbed", "state", "note")


def _rows(table: dict[str, list[Any]]) -> Iterator[Record]:
    return (dict(zip(table, values)) for values in zip(*table.values()))


def _pick(items: Sequence[str], index: int) -> str | None:
    return items[index] if index >= 0 else None


class Result:
    """Each table is a list that `pandas.DataFrame` takes, and is empty if the file lacks it.

    A count is None unless its record's `state` is "counted". `document` is the file's own JSON.
    """

    __module__ = "tallis"

    def __init__(self, document: dict[str, Any], partial: bool = False) -> None:
        self.document = document
        self._shown = ("counted", "incomplete") if partial else ("counted",)

    def _record(self, about: Record, event: Record, counts: Record, whole: bool = True) -> Record:
        record = {**about, "event": event["name"], **counts, **{key: event[key] for key in _LABELS}}
        if not whole and record["state"] == "counted":
            record["state"] = "incomplete"
        if record["state"] not in self._shown:
            record.update(dict.fromkeys(counts))
        return record

    def _by_event(self, about: Record, events: list[Record], row: Record, *columns: str,
                  whole: bool = True) -> Iterator[Record]:
        for index, event in enumerate(events):
            yield self._record(about, event, {key: row[key][index] for key in columns}, whole)

    @cached_property
    def totals(self) -> list[Record]:
        """The whole command's `value`, in each `run`."""
        return [{**self._record({"run": run}, event, {"value": total}),
                 "coverage": event["coverage"]}
                for event in self.document["events"]
                for run, total in enumerate(event["totals"] or [None])]

    @cached_property
    def ranks(self) -> list[Record]:
        """In a merged job, the `value` that each `rank` added to the totals."""
        ranks = self.document["ranks"]
        if not ranks:
            return []
        # The job's count is incomplete if any rank's is, and the other ranks' still stand.
        return [self._record({"rank": rank, "host": host},
                             event if count is None else {**event, "state": "counted", "note": ""},
                             {"value": count}, whole=count is not None)
                for event, counts in zip(self.document["events"], ranks["totals"])
                for rank, host, count in zip(ranks["numbers"], ranks["hosts"], counts)]

    @cached_property
    def timeline(self) -> list[Record]:
        """The `value` of each interval, up to `end_ns`."""
        return [{**self._record({"end_ns": row["end_ns"]}, event, {"value": count},
                                whole=count is not None), "coverage": coverage}
                for row in _rows(self.document["timeline"])
                for event, count, coverage in zip(self.document["events"], row["counts"],
                                                  row["coverage"])]

    @cached_property
    def regions(self) -> list[Record]:
        """Each thread's regions. A `path` has the names of those around it too, joined by /."""
        regions = self.document["regions"]
        paths: list[str] = []
        records: list[Record] = []
        for row in _rows(regions["rows"] if regions else {}):
            paths.append((paths[row["parent"]] + "/" if row["parent"] >= 0 else "") + row["name"])
            about = {"region": row["name"], "path": paths[-1]}
            for key in "process", "thread", "thread_name", "calls", "unfinished":
                about[key] = row[key]
            records += self._by_event(about, regions["events"], row,
                                      "inclusive", "exclusive", "minimum", "maximum",
                                      whole=not row["incomplete"] and not row["unfinished"])
        return records

    @cached_property
    def functions(self) -> list[Record]:
        """Each function's own count, `self`, and its `total` with all that it calls."""
        return self._profile_table("functions", "self", "total")

    @cached_property
    def lines(self) -> list[Record]:
        """The `self` of each source line, in each function and each inlined copy."""
        return self._profile_table("lines", "self")

    @cached_property
    def calls(self) -> list[Record]:
        """The `total` of each `callee`, for each `caller` and line."""
        return self._profile_table("calls", "total")

    def _profile_table(self, table: str, *counts: str) -> list[Record]:
        profile = self.document["profile"]
        if not profile:
            return []
        functions = profile["functions"]["name"]
        names = {"function": functions, "caller": functions, "callee": functions,
                 "object": profile["objects"], "source": profile["sources"]["path"],
                 "inlining": [profile["inlined_names"][at] for at in profile["inlinings"]["name"]]}
        events = [self.document["events"][index] for index in profile["events"]]
        records: list[Record] = []
        for row in _rows(profile[table]):
            about = {"function" if key == "name" else key:
                     _pick(names[key], value) if key in names else value
                     for key, value in row.items() if key not in counts}
            about["sampled"] = bool(profile["samples"])
            records += self._by_event(about, events, row, *counts)
        return records


def load(path: str | os.PathLike[str] = "tallis.json", *, partial: bool = False) -> Result:
    """Reads a result file, a journal or a job's ranks, by any name that `tallis report` takes.

    With `partial`, incomplete counts keep their values.
    """
    return Result(json.loads(_native.checked_result(os.fsencode(path))), partial)
