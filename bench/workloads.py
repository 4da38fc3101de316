"""The benchmark's programs, and the inputs that it generates for them."""

import itertools
import random
import string
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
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


def compiler_workload(folder: Path) -> Workload:
    """The compiler proper, on preprocessed source, so that it opens no header."""
    source = folder / "mix.ii"
    subprocess.run(
        ["g++", "-std=c++20", "-E", "-P", SOURCES / "programs/mix.cpp", "-o", source], check=True
    )
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    flags = ["-quiet", "-fpreprocessed", "-std=c++20", "-O2", "-frandom-seed=1"]
    return Workload([compiler, *flags, str(source), "-o", "-"])


def prepare(folder: Path) -> dict[str, Workload]:
    """Writes the inputs into `folder`, which holds the programs built from programs/."""
    scripts = SOURCES / "scripts"
    return {
        "gzip": Workload(["gzip", "-c"], text_file(folder, 300_000)),
        "xz": Workload(["xz", "-c", "-T1"], text_file(folder, 35_000)),
        "sqlite3": Workload(["sqlite3", ":memory:"], scripts / "orders.sql"),
        "python3": Workload(["python3", str(scripts / "words.py")], text_file(folder, 90_000)),
        "perl": Workload(["perl", str(scripts / "words.pl")], text_file(folder, 120_000)),
        "cc1plus": compiler_workload(folder),
        "matmul": Workload([str(folder / "matmul"), "200", "350"]),
        "fib": Workload([str(folder / "fib"), "42"]),
        "mix": Workload([str(folder / "mix"), "12"]),
        TWO_THREADS: Workload([str(folder / "fib"), "40", "40"]),
        START_UP: Workload(["true"]),
    }
