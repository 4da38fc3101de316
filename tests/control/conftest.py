import itertools
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

BUILD = Path(os.environ["TALLIS_BUILD_DIR"])
TALLIS = BUILD / "bin/tallis"
PIPED_JOB = BUILD / "tests/control/piped_job"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("TALLIS_")}
serial = itertools.count()


def tallis(*arguments, status=0):
    result = subprocess.run([TALLIS, *map(str, arguments)], capture_output=True, text=True,
                            env=ENVIRONMENT, timeout=60)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def require(event, *options):
    line = json.loads(tallis("stat", "-j", *options, "-e", event, "true").stderr)
    if "note" in line:
        pytest.skip(f"{event}: {line['note']}")


def values_in(lines):
    rows = [json.loads(line) for line in lines.splitlines() if not line.startswith("#")]
    return {row["event"]: float(row["counter-value"]) for row in rows}


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def state_of(process):
    return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0]


class Piped:
    """A run of piped_job.c."""

    def __init__(self, command, **variables):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            text=True, env=ENVIRONMENT | variables, start_new_session=True)
        self.pid = None
        self.pid = int(self.do("p"))
        self.do("")

    def do(self, letters):
        """Returns the last answer, once the job is waiting on its pipe again."""
        answer = ""
        for letter in letters:
            self.process.stdin.write(letter)
            self.process.stdin.flush()
            answer = self.process.stdout.readline()
            assert answer, self.process.stderr.read()
        if self.pid:
            wait_until(lambda: state_of(self.pid) == "S")
        return answer

    def finish(self):
        """Returns what went to stderr."""
        report = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 7, report
        return report

    def kill(self):
        if not self.process.stdout.closed:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()


class Name:
    def __init__(self):
        self.name = f"test-{os.getpid()}-{next(serial)}"

    def ctl(self, *arguments, status=0):
        return tallis("ctl", self.name, *arguments, status=status)

    def read(self):
        return values_in(self.ctl("read", "-j").stdout)

    def listing(self):
        rows = map(json.loads, tallis("ctl", "list", "-j").stdout.splitlines())
        return [row for row in rows if row["job"] == self.name]


class Job(Piped, Name):
    def __init__(self, *options, **variables):
        Name.__init__(self)
        Piped.__init__(self, [TALLIS, "stat", "-j", "--name", self.name, *options, "--", PIPED_JOB],
                       **variables)


@pytest.fixture
def start():
    """Makes a Piped or a Job, which does not outlive the test."""
    started = []

    def make(kind, *arguments, **variables):
        started.append(kind(*arguments, **variables))
        return started[-1]

    yield make
    for job in started:
        job.kill()
