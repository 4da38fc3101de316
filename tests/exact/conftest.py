"""The settings that the tests run under."""

import os
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from machine import BUILD, BUILT_PART, CPU_FLAGS
from runner import as_command, as_region, slow

SETTINGS = {
    "avx512": {"TALLIS_SCHEME": "avx512"},
    "avx": {"TALLIS_SCHEME": "avx"},
    "avx512-tiny": {"TALLIS_SCHEME": "avx512", "TALLIS_CODE_CACHE_KB": "64"},
    "avx-tiny": {"TALLIS_SCHEME": "avx", "TALLIS_CODE_CACHE_KB": "64"},
    "avx512-models": {"TALLIS_SCHEME": "avx512", "TALLIS_MODEL": "1"},
    "avx-tiny-models": {"TALLIS_SCHEME": "avx", "TALLIS_CODE_CACHE_KB": "256", "TALLIS_MODEL": "1"},
}


@pytest.fixture(params=[slow(name) if name == "avx-tiny-models" else name for name in SETTINGS])
def settings(request):
    """Each counting scheme, with the usual code cache, one that keeps filling, and models."""
    if request.param.startswith("avx512") and "avx512f" not in CPU_FLAGS:
        pytest.skip("this CPU has no AVX-512")
    return SETTINGS[request.param]


@pytest.fixture(params=[as_command, as_region], ids=["command", "region"])
def form(request):
    return request.param


@pytest.fixture(scope="session", autouse=True)
def ordinary_process_state():
    """What the programs inherit must not depend on what started the tests."""
    for limit, value in [(resource.RLIMIT_CORE, 0), (resource.RLIMIT_STACK, 8 << 20)]:
        resource.setrlimit(limit, (value, resource.getrlimit(limit)[1]))
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in signal.valid_signals() - {signal.SIGPIPE}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def nobody():
    """Options for a run without privilege, from a copy of the build tree that anyone can read."""
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for part in ["bin", "lib", "libexec", BUILT_PART]:
            shutil.copytree(BUILD / part, Path(folder, part), symlinks=True)
        yield {"build": Path(folder), "cwd": folder, **user}
