"""Builds the wheel and the source archive for pip (PEP 517), with nothing but CMake.

Its settings (`pip install --config-settings NAME=VALUE`):
    build-dir    a build folder to use and keep, in place of a temporary one
    cmake-args   further options for configuring it
"""
import base64
import csv
import hashlib
import io
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

Settings = dict[str, str] | None

_TAG = f"cp310-abi3-linux_{platform.machine()}"
_HELP = ("Tallis could not be built; the cause is above. Fix: install what scripts/packages.txt "
         "marks `build`. On Debian, `scripts/setup build` does that.")


def _cmake(*arguments: str | Path) -> None:
    if shutil.which("cmake") is None:
        raise SystemExit(f"cmake is not on the PATH.\n{_HELP}")
    # A packager's DESTDIR is meant for pip's installing, and not for our staging.
    if subprocess.run(["cmake", *arguments], env={**os.environ, "DESTDIR": ""}).returncode != 0:
        raise SystemExit(_HELP)


def _configure(scratch: Path, settings: Settings) -> Path:
    settings = settings or {}
    build = Path(settings.get("build-dir", scratch / "build")).resolve()
    options = shlex.split(settings.get("cmake-args", ""))
    if not (build / "build.ninja").exists():
        _cmake("--preset", "release", "-B", build, "-DCMAKE_REQUIRE_FIND_PACKAGE_Python=ON",
               f"-DPython_EXECUTABLE={sys.executable}", *options)
    elif options:
        _cmake(build, *options)
    return build


def _pack(tree: Path, wheel: Path, record_name: str) -> None:
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(wheel, "w") as archive:
        def add(name: str, contents: bytes, mode: int) -> None:
            entry = zipfile.ZipInfo(name)  # with no date, so that equal files give an equal wheel
            entry.external_attr = mode << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)

        for file in sorted(path for path in tree.rglob("*") if path.is_file()):
            name, contents = file.relative_to(tree).as_posix(), file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
            rows.writerow([name, f"sha256={digest.decode()}", len(contents)])
            add(name, contents, file.stat().st_mode)
        rows.writerow([record_name, "", ""])
        add(record_name, record.getvalue().encode(), 0o100644)


def build_wheel(wheel_directory: str, config_settings: Settings = None,
                metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        build, tree = _configure(Path(scratch), config_settings), Path(scratch, "tree")
        _cmake("--build", build, "--target", "wheel_contents")
        _cmake("--install", build, "--component", "wheel", "--prefix", tree, "--strip")
        [info] = tree.glob("*.dist-info")
        (info / "WHEEL").write_text(
            f"Wheel-Version: 1.0\nGenerator: {__name__}\nRoot-Is-Purelib: false\nTag: {_TAG}\n")
        name = f"{info.stem}-{_TAG}.whl"
        _pack(tree, Path(wheel_directory, name), f"{info.name}/RECORD")
    return name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    files = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]
    with tempfile.TemporaryDirectory() as scratch:
        [info] = _configure(Path(scratch), config_settings).glob("lib/python3/*/*.dist-info")
        name = f"{info.stem}.tar.gz"
        with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
            archive.add(info / "METADATA", f"{info.stem}/PKG-INFO")
            for file in files:
                archive.add(file, f"{info.stem}/{file}")
    return name
