"""Whole builds: from a git URL, and with other toolchains."""
import shutil
from pathlib import Path

import pytest
from conftest import (BUILD, OFFLINE, PLAIN, SOURCE, example, make_environment, run, run_builder,
                      with_setting)

STRICT = "-DTALLIS_WARNINGS_AS_ERRORS=ON"


def check_build(build, python):
    """Uses an installation of it, and runs the module's tests on it."""
    run_builder("cmake", "--install", build, "--prefix", Path("tree").resolve())
    run("bash", "-ec", example("Using a tree") + "./use_python.sh; ./use_libraries.sh",
        DIR=Path("tree").resolve())
    # It exits with 0 only if every kernel's count is right.
    assert "exact" in run("tree/bin/tallis", "validate", "--method", "exact")
    modules = [f"test_{name}.py" for name in ("concurrency", "counters", "decorators", "plugin")]
    run(python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *modules,
        cwd=SOURCE / "tests/python", TALLIS_BUILD_DIR=build)


def test_pip_from_a_git_url():
    run_builder("git", "clone", "--quiet", SOURCE, Path("checkout").resolve())
    path = make_environment("environment")
    # The other tests cover the optimised code, which takes twice as long to compile.
    quickly = with_setting("cmake-args=-DCMAKE_CXX_FLAGS_RELEASE=-O0")
    run_builder("bash", "-ec", quickly + example("Python").splitlines()[1], cwd="checkout",
                PATH=path, CCACHE_DISABLE=1, **OFFLINE)
    shutil.rmtree("checkout")
    assert "1 passed, 1 xfailed" in run("./use_python.sh", PATH=path)


def test_clang():
    build = BUILD / "toolchains/clang"
    run_builder("cmake", "--preset", "release", "-B", build, STRICT, CC="clang", CXX="clang++")
    run_builder("cmake", "--build", build)
    assert "clang" in run("readelf", "--string-dump=.comment", build / "lib/libtallis.so")
    check_build(build, shutil.which("python3", path=PLAIN["PATH"]))


def test_conda_forge():
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    folder = BUILD / "toolchains/conda"
    run_builder(SOURCE / "scripts/build-with-conda", folder, STRICT)
    assert "conda-forge" in run("readelf", "-p", ".comment", folder / "build/lib/libtallis.so")
    check_build(folder / "build", folder / "tools/bin/python")
