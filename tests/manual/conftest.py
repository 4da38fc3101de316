import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from pages import SOURCE

BUILD = Path(os.environ["TALLIS_BUILD_DIR"])
FILES = Path(__file__).parent / "files"
MPI_SETTINGS = runpy.run_path(SOURCE / "tests/support/mpi_settings.py")["MPI_SETTINGS"]


class User:
    """Has Tallis in ~/tallis, and a folder with the programs and files that the examples name."""

    def __init__(self, home):
        prefix = home / "tallis"
        self.stock = home / "stock"
        self.environment = {
            "HOME": str(home), "PATH": f"{prefix}/bin:{FILES}/bin:/usr/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib",
            "TALLIS_METHOD": "exact", "SOURCE": str(SOURCE), "BUILD": str(BUILD), **MPI_SETTINGS}
        shutil.copytree(FILES, self.stock)
        self.run("bash prepare.sh", self.stock)

    def run(self, script, folder, status=0, **variables):
        """Returns all that it wrote."""
        result = subprocess.run(
            ["timeout", "120", "bash", "-euo", "pipefail", "-c", script], cwd=folder, text=True,
            env={**self.environment, **variables}, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
        assert result.returncode == status, result.stdout
        return result.stdout


@pytest.fixture(scope="session")
def user(tmp_path_factory):
    return User(tmp_path_factory.mktemp("home"))


@pytest.fixture
def folder(user, tmp_path):
    return shutil.copytree(user.stock, tmp_path / "work", symlinks=True)
