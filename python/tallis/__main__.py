"""Runs the `tallis` command that came with this module."""
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

_FIRST_ENVIRONMENT = Path("/proc/self/environ")


def main() -> NoReturn:
    package = Path(__file__).resolve().parent
    in_wheel = package / "bin/tallis"
    command = in_wheel if in_wheel.exists() else package.parents[3] / "bin/tallis"
    # What is counted must not inherit Python's ignored signals, nor the locale that it sets.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    entries = [entry.partition(b"=") for entry in _FIRST_ENVIRONMENT.read_bytes().split(b"\0")]
    environment = {name: value for name, _, value in entries if name}
    os.execve(command, ["tallis", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
