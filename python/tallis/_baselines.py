"""The file of saved counts: for each interpreter and processor, each test's count of each event."""
import json
import os
import platform
import sys
import zlib
from pathlib import Path

from ._error import Error

Counts = dict[str, int]

_FORMAT = "tallis-baselines"
_VERSION = 1
_LARGEST_FILE = 1 << 28


def this_platform() -> str:
    """Two builds of one Python version run different instructions, so each has its own name."""
    build = zlib.crc32(sys.version.encode())
    return f"{sys.implementation.name}-{platform.python_version()}-{platform.machine()}-{build:08x}"


def _is_table(value: object, depth: int) -> bool:
    if depth == 0:
        return type(value) is int and value >= 0
    return isinstance(value, dict) and all(_is_table(item, depth - 1) for item in value.values())


def read(path: Path) -> dict[str, dict[str, Counts]]:
    def refusal(cause: str, fix: str = "restore it, or delete it and save again") -> Error:
        return Error(f"cannot use the baselines in {path}: {cause}. Fix: {fix}.")

    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise refusal("the file is larger than 256 MiB")
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise refusal(str(error)) from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise refusal("it is another kind of file", "set tallis_baselines to a file of its own")
    if document.get("version") != _VERSION:
        raise refusal(f"its version is {document.get('version')!r}", "use a newer Tallis")
    if not _is_table(document.get("counts"), depth=3):
        raise refusal("its counts are not whole numbers by platform, test and event")
    counts: dict[str, dict[str, Counts]] = document["counts"]
    return counts


def update(path: Path, tests: dict[str, Counts]) -> None:
    """Keeps the other tests and platforms. The file is either as it was, or all new."""
    counts = read(path)
    counts.setdefault(this_platform(), {}).update(tests)
    document = {"format": _FORMAT, "version": _VERSION, "counts": counts}
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_text(json.dumps(document, indent=2, sort_keys=True) + "\n")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
