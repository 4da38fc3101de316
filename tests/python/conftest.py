import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

BUILD = Path(os.environ["TALLIS_BUILD_DIR"])
SOURCE = Path(__file__).parents[2]
TALLIS = BUILD / "bin/tallis"
PACKAGES = str(BUILD / "lib/python3/dist-packages")

sys.path.insert(0, PACKAGES)
os.environ.update(PYTHONPATH=PACKAGES, PYTHONDONTWRITEBYTECODE="1", TALLIS_METHOD="exact")


def run(*command, status=0, **variables):
    result = subprocess.run([str(word) for word in command], env={**os.environ, **variables},
                            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def write(name, text):
    Path(name).write_text(textwrap.dedent(text))
    return name


def python(text, **options):
    return run(sys.executable, write("program.py", text), **options)


def flops(count):
    """Does exactly that many double-precision operations."""
    value = 1.0
    for _ in range(count):
        value = value + 0.5


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
