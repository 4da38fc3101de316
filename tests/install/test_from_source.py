"""Whole builds: from a git URL, and with other toolchains."""
import shutil
from pathlib import Path

import pytest
from conftest import (BUILD, OFFLINE, SOURCE, example, make_environment, run, run_builder,
                      with_settings)

STRICT = "-DTALLIS_WARNINGS_AS_ERRORS=ON"


def install_and_test(build, python):
    run_builder("cmake", "--install", build, "--prefix", Path("tree").resolve())
    modules = [f"test_{name}.py" for name in ("concurrency", "counters", "decorators", "plugin")]
    run(python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *modules,
        cwd=SOURCE / "tests/python", TALLIS_BUILD_DIR=build)


def use_tree():
    run("bash", "-ec", example("Using a tree") + "./use_python.sh; ./use_libraries.sh",
        DIR=Path("tree").resolve())
    # It exits with 0 only if every kernel's count is right.
    assert "exact" in run("tree/bin/tallis", "validate", "--method", "exact")


def test_clang_and_pip_from_a_git_url():
    """In one test, so that the compiler's cache makes the second build short."""
    here = Path.cwd()
    run_builder("git", "clone", "--quiet", SOURCE, here / "checkout")
    path = make_environment("environment")
    settings = {"cwd": "checkout", "PATH": path, "CC": "clang", "CXX": "clang++", "TMPDIR": here,
                "CCACHE_BASEDIR": here, "CCACHE_NOHASHDIR": 1, **OFFLINE}
    run_builder("cmake", "--preset", "release", STRICT, **settings)
    run_builder("cmake", "--build", "--preset", "release", **settings)
    build = here / "checkout/build/release"
    assert "clang" in run("readelf", "--string-dump=.comment", build / "lib/libtallis.so")
    install_and_test(build, here / "environment/bin/python")
    alike = with_settings("build-dir=build/release", f"cmake-args={STRICT}")
    run_builder("bash", "-ec", alike + example("Python").splitlines()[1], **settings)

    shutil.rmtree("checkout")
    assert "1 passed, 1 xfailed" in run("./use_python.sh", PATH=path)
    use_tree()


def test_conda_forge():
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    folder = BUILD / "conda"
    run_builder(SOURCE / "scripts/build-with-conda", folder, STRICT)
    assert "conda-forge" in run("readelf", "-p", ".comment", folder / "build/lib/libtallis.so")
    install_and_test(folder / "build", folder / "tools/bin/python")
    use_tree()
