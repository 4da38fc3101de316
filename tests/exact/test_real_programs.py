"""Real programs give their native results under `tallis stat`, with complete counts."""

import subprocess

import pytest

from machine import EVENTS, SOURCES
from runner import as_command, installed, modelled_in, native

REAL = SOURCES / "real"

# By the program that each needs. Each runs in an empty folder.
SCRIPTS = {
    "bash": """
        set -o pipefail; trap 'echo trapped' USR1; kill -USR1 $$
        seq 20000 | sort -r | tee >(wc -l > lines) | gzip | gunzip | sha256sum
        yes | head -n 3; echo "status $?"; (exit 3) & wait $!; echo "status $?" """,
    "git": f"""
        set -e; export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
        git init -q -b main .; cp {REAL}/*.* .; git add .
        git -c user.name=test -c user.email=test@example.org commit -q -m first
        git gc -q; git fsck; git grep --threads 2 -c for; git log --stat""",
    "make": f"""
        set -e; for name in a b c; do cp {REAL}/openmp.c $name.c; done
        make -s -j3 CFLAGS='-O2 -fopenmp' a b c; sha256sum a b c""",
    "gcc": f"set -e; gcc -O2 -fopenmp {REAL}/openmp.c; ./a.out",
    "python3": f"python3 -B {REAL}/threads_and_numpy.py",
    "openssl": """
        set -e -o pipefail; key=000102030405060708090a0b0c0d0e0f; seq 100000 > text
        for cipher in aes-128-ctr aes-128-cbc camellia-128-cbc; do
            openssl enc -$cipher -K $key -iv $key -in text | openssl dgst -sha3-256
        done
        openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out key
        openssl dgst -sha512 -sign key -out signature text
        openssl dgst -sha512 -prverify key -signature signature text""",
    "node": f"node {REAL}/hot.js",
    "java": f"java -XX:-UsePerfData {REAL}/Hot.java",
}
SLOW = {"java"}


def check_like_native(command, folder, settings, events):
    (folder / "native").mkdir()
    (folder / "counted").mkdir()
    expected = native(command, cwd=folder / "native", timeout=120)
    assert expected.status == 0 and expected.output, expected.errors
    run = as_command(command, settings, events, cwd=folder / "counted", timeout=1200)
    assert (run.status, run.output, run.errors) == (0, expected.output, expected.errors)
    assert None not in run.counts.values() and run.counts["instructions"] > 1_000_000


def script_command(name):
    installed(name)
    return ["/bin/bash", "-c", SCRIPTS[name]]


@pytest.mark.parametrize("name", [name for name in SCRIPTS if name not in SLOW])
def test_default_settings(name, tmp_path):
    check_like_native(script_command(name), tmp_path, {}, ["instructions"])


@pytest.mark.slow
@pytest.mark.parametrize("name", SCRIPTS)
def test_every_setting(name, settings, tmp_path):
    if name == "java" and "TALLIS_CODE_CACHE_KB" in settings:
        # It overflows this too. In less, it does nothing but translate, for many minutes.
        size = "32768" if modelled_in(settings) else "8192"
        settings = settings | {"TALLIS_CODE_CACHE_KB": size}
    check_like_native(script_command(name), tmp_path, settings, EVENTS)


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    subprocess.run([installed("go"), "build", "-o", folder / "goroutines", REAL / "goroutines.go"],
                   env={"HOME": str(folder), "CGO_ENABLED": "0", "GOPROXY": "off"}, check=True)
    return folder / "goroutines"


@pytest.mark.slow
def test_static_go_program(go_program, settings, tmp_path):
    check_like_native([go_program], tmp_path, settings, EVENTS)
