import os
import subprocess
from pathlib import Path

import pytest

import reference

BUILD = Path(os.environ["PAPI_BUILD_DIR"])
PROGRAMS = Path(__file__).parent / "programs"


def run(*command, cwd=None, status=0, **variables):
    """Runs with exact counting, and none of the caller's settings for PAPI or MPI."""
    environment = {"PATH": os.environ["PATH"], "TALLIS_METHOD": "exact"}
    environment.update({name: str(value) for name, value in variables.items()})
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True,
                            timeout=120)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def build(source, output, *flags, compiler="cc"):
    run(compiler, source, "-o", output, f"-I{BUILD}/include", f"-L{BUILD}/lib",
        f"-Wl,-rpath,{BUILD}/lib", "-lpapi", *flags)
    return output


@pytest.fixture(scope="session")
def debian():
    """The prefix of Debian's PAPI 7.0."""
    try:
        return reference.fetch(BUILD / "papi-reference")
    except reference.Unavailable as reason:
        pytest.skip(str(reason))
