#!/usr/bin/env python3
"""Unpacks Debian's PAPI into a folder, and prints its prefix.

It is not installed, so that nothing can build against it by mistake.
"""

import fcntl
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGES = ["libpapi-dev", "libpapi7.0", "libpfm4", "papi-tools", "papi-examples"]


class Unavailable(Exception):
    pass


def fetch(folder):
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                try:
                    subprocess.run(["apt-get", "download", *PACKAGES], cwd=scratch, check=True,
                                   capture_output=True, timeout=120)
                except (OSError, subprocess.SubprocessError) as error:
                    raise Unavailable(f"Debian's PAPI 7.0 cannot be downloaded: {error}") from error
                for package in Path(scratch).glob("*.deb"):
                    subprocess.run(["dpkg", "-x", package, f"{scratch}/root"], check=True)
                Path(scratch, "root").rename(folder)
    return folder / "usr"


def library_folder(prefix):
    return next(prefix.glob("lib/**/libpapi.so")).parent


if __name__ == "__main__":
    print(fetch(Path(sys.argv[1]).resolve()))
