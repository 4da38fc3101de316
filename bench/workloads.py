"""The benchmark's programs, and the inputs that it generates for them."""

import itertools
import random
import shlex
import string
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
SCRIPTS = SOURCES / "scripts"
START_UP = "true"
TWO_THREADS = "threads"


@dataclass(frozen=True)
class Workload:
    """A command whose standard output depends on its input alone."""

    command: list[str]
    stdin: Path = Path("/dev/null")


def text_file(folder: Path, lines: int) -> Path:
    """Seeded text whose words follow Zipf's law, as those of real prose do."""
    path = folder / f"text-{lines}.txt"
    if not path.exists():
        generator = random.Random(1)
        vocabulary = [
            "".join(generator.choices(string.ascii_lowercase, k=generator.randint(2, 10)))
            for _ in range(20_000)
        ]
        weights = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
        words = (generator.choices(vocabulary, cum_weights=weights, k=12) for _ in range(lines))
        path.write_text("".join(" ".join(line) + "\n" for line in words))
    return path


@dataclass(frozen=True)
class Inputs:
    """Where the inputs go, and how large they are."""

    folder: Path
    small: bool

    def scale(self, size: int) -> int:
        return size // 10 if self.small else size

    def text(self, lines: int) -> Path:
        return text_file(self.folder, self.scale(lines))


def compiler_workload(folder: Path) -> Workload:
    """The compiler proper, on preprocessed source, so that it opens no header."""
    source = folder / "mix.ii"
    subprocess.run(
        ["g++", "-std=c++20", "-E", "-P", SOURCES / "programs/mix.cpp", "-o", source], check=True
    )
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    flags = ["-quiet", "-fpreprocessed", "-std=c++20", "-O2", "-frandom-seed=1"]
    return Workload([compiler, *flags, str(source), "-o", "-"])


def first_set(inputs: Inputs) -> dict[str, Workload]:
    """The translator and the cycle model were tuned on these."""
    folder, scale, text = inputs.folder, inputs.scale, inputs.text
    return {
        "gzip": Workload(["gzip", "-c"], text(300_000)),
        "xz": Workload(["xz", "-c", "-T1"], text(35_000)),
        "sqlite3": Workload(["sqlite3", ":memory:"], SCRIPTS / "orders.sql"),
        "python3": Workload(["python3", str(SCRIPTS / "words.py")], text(90_000)),
        "perl": Workload(["perl", str(SCRIPTS / "words.pl")], text(120_000)),
        "cc1plus": compiler_workload(folder),
        "matmul": Workload([str(folder / "matmul"), "200", str(scale(350))]),
        "fib": Workload([str(folder / "fib"), "37" if inputs.small else "42"]),
        "mix": Workload([str(folder / "mix"), str(scale(12))]),
    }


def second_set(inputs: Inputs) -> dict[str, Workload]:
    """Changes are timed on these, but not designed for them. No price was fitted on them."""
    folder, scale, text = inputs.folder, inputs.scale, inputs.text
    raw_sound = ["--force-raw-format", "--endian=little", "--sign=signed", "--channels=1",
                 "--bps=8", "--sample-rate=44100"]
    database = f"cd {shlex.quote(str(folder))} && rm -f words.db && db5.3_load -T -t btree words.db"
    return {
        "lua": Workload(["lua5.4", str(SCRIPTS / "trees.lua")], text(200_000)),
        "node": Workload(["node", "--single-threaded", str(SCRIPTS / "pairs.js")], text(90_000)),
        "clang": Workload(["clang++", "-std=c++20", "-O2", "-S", "-o", "-",
                           str(SOURCES / "programs/mix.cpp")]),
        "db_load": Workload(["sh", "-c", database], text(400_000)),
        "flac": Workload(["flac", "-s", "-8", "-e", "-c", *raw_sound, "-"], text(300_000)),
        "numpy": Workload(["python3", str(SCRIPTS / "heat.py"), str(scale(2000))]),
        "sort": Workload(["sort", "--parallel=2", "-S", "500M", "-k", "3"], text(1_200_000)),
        "make": Workload(["make", "-s", "-f", str(SCRIPTS / "many.mk"), f"COUNT={scale(80)}"]),
    }


def prepare(folder: Path, small: bool = False) -> list[dict[str, Workload]]:
    """Writes the inputs into `folder`, which holds the programs built from programs/."""
    return [programs(Inputs(folder, small)) for programs in (first_set, second_set)]


def others(folder: Path) -> dict[str, Workload]:
    """What has a measure of its own, outside the geometric means."""
    return {TWO_THREADS: Workload([str(folder / "fib"), "40", "40"]), START_UP: Workload(["true"])}
