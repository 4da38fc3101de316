#!/usr/bin/env python3
"""Builds Debian's papi-examples against Tallis and against PAPI, and tabulates their verdicts.

It fails if a test that passes on PAPI, or that needs only exact events, does not pass on Tallis,
or if too few pass in all.
"""

import argparse
import collections
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import reference

SUITES = ["ctests", "validation_tests", "ftests"]
HELPERS = {"TESTFLOPS": "flops_testcode", "TESTINS": "instructions_testcode",
           "TESTCYCLES": "busy_work"}
NEED_ONLY_EXACT_EVENTS = """
    all_events calibrate derived describe johnmay2 kufrin max_multiplex multiplex2
    overflow_allcounters overflow_force_software overflow_single_event papi_br_cn papi_br_ins
    papi_br_ntk papi_br_tkn papi_br_ucn papi_dp_ops papi_fp_ops papi_l1_dca papi_ld_ins papi_sp_ops
    papi_sr_ins papi_tot_ins""".split()
FEWEST_C_PASSES = 100


def build(sources, folder, prefix):
    """With the suites' own makefiles, pointed at another prefix."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(sources, folder)
    libraries = reference.library_folder(prefix)
    flags = [f"-I{prefix}/include", f"-I{folder}/testlib"]
    testlib = folder / "testlib"
    # Optimised, do_loops.c has no loops left to count.
    for command in (["cc", "-O0", "-c", "do_loops.c"],
                    ["cc", "-O1", "-c", "test_utils.c", "clockcore.c"],
                    ["gfortran", "-w", "-ffixed-line-length-132", "-Dlinux", "-c",
                     "ftests_util.F"]):
        subprocess.run(command + flags, cwd=testlib, check=True)
    subprocess.run(["ar", "rcs", "libtestlib.a", "test_utils.o", "ftests_util.o"], cwd=testlib,
                   check=True)
    # The validation tests expect one store for each element, and GCC 12 vectorises at -O2.
    settings = [f"prefix={prefix}", f"datadir={folder}", f"PAPILIB={libraries}/libpapi.so",
                f"LDFLAGS=-Wl,-rpath,{libraries}", f"DOLOOPS={testlib}/do_loops.o",
                "OPTFLAGS=-fno-tree-vectorize", f"CLOCKCORE={testlib}/clockcore.o",
                *(f"{name}={folder}/validation_tests/{file}.o" for name, file in HELPERS.items())]
    with open(folder / "build.log", "w") as log:
        for suite in ["validation_tests", "ctests", "ftests"]:
            subprocess.run(["make", "-k", "-C", folder / suite, *settings], stdout=log, stderr=log)


def programs_in(folder):
    return {f"{suite}/{path.name}" for suite in SUITES for path in (folder / suite).iterdir()
            if path.is_file() and not path.suffix and os.access(path, os.X_OK)}


def verdict_of(program, prefix, seconds):
    """By what it prints, since a skip and a Fortran failure both exit with 0."""
    if not program.exists():
        return "not built"
    environment = {**os.environ, "TALLIS_MODEL": "1", "PATH": f"{program.parent}:{os.defpath}",
                   "LD_LIBRARY_PATH": str(reference.library_folder(prefix))}
    log = program.with_suffix(".log")
    with open(log, "w") as output:
        process = subprocess.Popen([f"./{program.name}", "TESTS_QUIET"], cwd=program.parent,
                                   env=environment, stdin=subprocess.DEVNULL, stdout=output,
                                   stderr=output, start_new_session=True)
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            return "timed out"
        finally:
            # The attach tests leave stopped children.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    printed = re.findall("FAILED|SKIPPED|PASSED", log.read_text(errors="replace"))
    if process.returncode < 0:
        return "crashed"
    return next((word for word in ("FAILED", "SKIPPED", "PASSED") if word in printed), "silent")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="Tallis's build folder")
    parser.add_argument("--only", default="", help="a pattern for the tests to run")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each test")
    options = parser.parse_args()
    ours = options.build.resolve()
    try:
        theirs = reference.fetch(ours / "papi-reference")
    except reference.Unavailable as reason:
        print(f"Skipped: {reason}")
        return 77
    sources = theirs / "share/doc/papi-examples/examples"
    sides = {ours / "papi-examples/papi": theirs, ours / "papi-examples/tallis": ours}
    for folder, prefix in sides.items():
        build(sources, folder, prefix)
    excluded = set((sources / "run_tests_exclude.txt").read_text().split())
    names = set().union(*map(programs_in, sides)) - excluded

    totals = [collections.Counter() for _ in sides]
    shortfalls = []
    c_passes = 0
    print(f"{'test':42}{'PAPI':12}Tallis")
    for name in sorted(name for name in names if re.search(options.only, name)):
        verdicts = [verdict_of(folder / name, prefix, options.timeout)
                    for folder, prefix in sides.items()]
        print(f"{name:42}{verdicts[0]:12}{verdicts[1]}", flush=True)
        for total, verdict in zip(totals, verdicts):
            total[verdict] += 1
        exact = not name.startswith("ftests") and Path(name).name in NEED_ONLY_EXACT_EVENTS
        c_passes += verdicts[1] == "PASSED" and not name.startswith("ftests")
        if (exact or verdicts[0] == "PASSED") and verdicts[1] != "PASSED":
            shortfalls.append(name)
    for verdict in sorted(set().union(*totals)):
        print(f"{'all ' + verdict:42}{totals[0][verdict]:<12}{totals[1][verdict]}")
    if shortfalls:
        print("These should pass on Tallis:", *shortfalls)
    print(f"{c_passes} of the C programs pass on Tallis.")
    return 1 if shortfalls or c_passes < (1 if options.only else FEWEST_C_PASSES) else 0


if __name__ == "__main__":
    sys.exit(main())
