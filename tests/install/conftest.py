import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ["TALLIS_BUILD_DIR"])
HERE = Path(__file__).parent
SOURCE = HERE.parent.parent
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
# Nothing of the developer's own set-up helps an installation.
PLAIN = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "TALLIS_METHOD": "exact", "LC_ALL": "C.UTF-8",
         **OFFLINE}


def run(*command, cwd=None, **variables):
    environment = {**PLAIN, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run([str(word) for word in command], env=environment, cwd=cwd, text=True,
                            stdin=subprocess.DEVNULL, capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr)[-8000:]
    return result.stdout + result.stderr


def run_builder(*command, cwd=SOURCE, **variables):
    """With the developer's settings, for the compiler's cache and the package mirrors."""
    return run(*command, cwd=cwd, **{**os.environ, **variables})


def example(heading):
    """The commands under that heading of the manual."""
    page = (SOURCE / "docs/installing.md").read_text()
    return re.search(rf"## {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]


def with_settings(*settings):
    """The start of a script in which pip passes these to the build."""
    options = shlex.join(f"--config-settings={setting}" for setting in settings)
    return f'pip() {{ command pip "$@" {options}; }}\n'


def without_checkout(script, set_up="", **variables):
    """Runs it in a mount namespace of its own, where the checkout and the build are empty."""
    enter = ["unshare", "--map-root-user", "--mount"]
    probe = subprocess.run([*enter, "mount", "-t", "tmpfs", "none", SOURCE], capture_output=True)
    if probe.returncode != 0:
        pytest.skip(f"the checkout cannot be hidden here: {probe.stderr.decode()}")
    hide = "".join(f"mount -t tmpfs none {shlex.quote(str(path))}\n" for path in (BUILD, SOURCE))
    return run(*enter, "bash", "-exo", "pipefail", "-c", f"{hide}{set_up}\n{script}", **variables)


def make_environment(folder, python=sys.executable):
    """A virtual environment that borrows the system's pip, NumPy and pytest. Returns its PATH."""
    run(python, "-m", "venv", "--without-pip", "--system-site-packages", folder)
    pip = Path(folder, "bin/pip")
    pip.write_text('#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n')
    pip.chmod(0o755)
    return f"{Path(folder).resolve()}/bin:{PLAIN['PATH']}"


@pytest.fixture(autouse=True)
def in_users_folder(tmp_path, monkeypatch):
    run("cp", "-r", f"{HERE}/user/.", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run_builder("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    run_builder(sys.executable, "-m", "pip", "wheel", "--no-index", "--wheel-dir", folder,
                "--config-settings", f"build-dir={BUILD}", ".")
    return {suffix: next(folder.glob(f"*.{suffix}")) for suffix in ("deb", "tar.gz", "whl")}


@pytest.fixture(scope="session")
def tree(packages, tmp_path_factory):
    """The unpacked tarball."""
    folder = tmp_path_factory.mktemp("tarball")
    run("tar", "xf", packages["tar.gz"], cwd=folder)
    [top] = folder.iterdir()
    return top
