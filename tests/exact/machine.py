"""Where things are, and what this machine can run."""

import os
import re
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
REPOSITORY = SOURCES.parents[1]
BUILD = Path(os.environ.get("EXACT_BUILD_DIR", REPOSITORY / "build/dev")).resolve()
BUILT_PART = "tests/exact/bin"
BUILT = BUILD / BUILT_PART

CPU_FLAGS = set(re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)[1].split())


def read_event_names():
    """From the translator's interface, so that a new event is compared as soon as it exists."""
    header = (REPOSITORY / "src/translator/event.hpp").read_text()
    members = re.search(r"enum class Event\b.*?\{(.*?)// The translator's own", header, re.S)[1]
    return [name.replace("_", "-") for name in re.findall(r"^\s+(\w+),", members, re.M)]


EVENTS = read_event_names()
WITNESS = "square-root-instructions"  # see cases/case.h
