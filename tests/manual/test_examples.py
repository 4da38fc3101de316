"""Compiles, runs or otherwise checks each code block of the manual, by the word after its fence."""

import re
import shlex

import pytest

from pages import PAGES, SOURCE, Block, blocks_in, prose_of

# These need a virtual environment or a package, so their own tests run their blocks.
TESTED_BY = {"python.md": "tests/python/test_manual.py",
             "installing.md": "tests/install/conftest.py"}
BLOCKS = [block for page in PAGES if page.name not in TESTED_BY for block in blocks_in(page)]
FLAGS = "$(pkg-config --cflags --libs tallis)"
# Where there is no PMU, these must be refused for that, and not for their words.
NEEDS_PMU = re.compile(r"^tallis pmc read (-e|--counter) [^#\n]*", re.MULTILINE)


def shown_after(block):
    later = BLOCKS[BLOCKS.index(block) + 1:][:1]
    return [other for other in later if other.page == block.page and other.kind in OUTPUTS]


def require_lines(expected, output):
    """Only {words in braces} may differ, and in a `sample` the numbers too."""
    pattern = r"\s+".join(re.escape(word) for word in expected.text.split())
    pattern = re.sub(r"\\\{\w+\\\}", r"\\S+", pattern)
    if expected.kind == "sample":
        pattern = re.sub(r"\d(\d|,|\\\.)*", r"[\\d,.]+", pattern)
    assert re.search(pattern, output), f"{expected} is not in:\n{output}"


def check_shell(block, user, folder):
    script = NEEDS_PMU.sub(r"{ \g<0> 2> why || grep -Ei 'pmu|msr' why; } ", block.text)
    if "$PID" in script:
        script = script.replace("tallis stat -I", "sleep 0.3 & PID=$!; tallis stat -I")
    # A job in the background lasts until the block has ended.
    script = script.replace("./solver &", "sh -c 'while [ -e busy ]; do sleep .05; done' & job=$!")
    output = user.run(f"touch busy; trap 'rm busy' EXIT\n{script}\n"
                      "trap - EXIT; rm busy; [[ -z ${job-} ]] || wait $job", folder)
    for expected in shown_after(block):
        require_lines(expected, output)


def check_output(block, user, folder):
    before = BLOCKS[BLOCKS.index(block) - 1]
    assert before.kind == "sh" and shown_after(before) == [block], "no command prints it"


def is_program(block):
    return "int main(" in block.text


def check_cpp(block, user, folder):
    if is_program(block):
        (folder / "example.cpp").write_text(block.text)
        user.run(f"c++ -std=c++20 example.cpp {FLAGS} && ./a.out", folder)
        return
    lines = block.text.splitlines(keepends=True)
    includes = "".join(line for line in lines if line.startswith("#include"))
    code = "".join(line for line in lines if not line.startswith("#include"))
    if not re.search(r"^(void|TEST)\b.*\{$", code, re.MULTILINE):
        code = f"void example() {{\n{code}}}\n"
    (folder / "example.cpp").write_text(f'{includes}#include "surroundings.txt"\n{code}')
    compiler = "mpicxx" if "tallis/mpi" in includes else "c++"
    user.run(f"{compiler} -std=c++20 -fsyntax-only example.cpp {FLAGS}", folder)


def check_python(block, user, folder):
    user.run(f"python3 -c {shlex.quote(block.text)}", folder)


def check_usage(block, user, folder):
    for line in block.text.splitlines():
        known = re.findall(r"--?\w[\w-]*", user.run(" ".join(line.split()[:2]) + " --help", folder))
        assert set(re.findall(r"(?<![\w-])--?\w[\w-]*", line)) <= set(known), line


def check_fields(block, user, folder):
    """The fields in brackets come only with an option."""
    names = re.sub(r"\[.*?\]", "", block.text).strip().split(",")
    line = dict(zip(names, user.run("tallis stat -x, -e task-clock true", folder).split(","),
                    strict=True))
    assert (line["unit"], line["event"]) == ("msec", "task-clock")
    assert line["percent_running"] == "100.00"


def check_group(block, user, folder):
    (folder / "group.txt").write_text(block.text)
    output = user.run("tallis stat -M ./group.txt true", folder)
    for metric in re.findall(r"^(.*) = ", block.text, re.MULTILINE):
        assert metric in output


def check_papi_events(block, user, folder):
    (folder / "events.csv").write_text(block.text)
    for name in [line.split(",")[1] for line in block.text.splitlines()]:
        output = user.run(f"papi_command_line {name}", folder, PAPI_USER_EVENTS_FILE="events.csv")
        assert re.search(rf"{name} : \t[1-9]", output) and "events.csv" not in output


def check_workflow(block, user, folder):
    assert block.page.name == "ci.md", "test_workflow.py runs only that page's"


def check_folders(block, user, folder):
    """A block with no word must be a list of folders: the repository's, or those of its subject."""
    for line in block.text.splitlines():
        name = line.split()[0]
        roots = [SOURCE, SOURCE / "src" / block.page.stem]
        assert name.endswith("/") and any((root / name).is_dir() for root in roots), (
            f"{name} is no folder; put one of these after the fence: {', '.join(CHECKS)}")


OUTPUTS = {"output": check_output, "sample": check_output}
CHECKS = {"sh": check_shell, "cpp": check_cpp, "python": check_python, "usage": check_usage,
          "fields": check_fields, "group": check_group, "papi-events": check_papi_events,
          "yaml": check_workflow, **OUTPUTS, "": check_folders}


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_the_block_is_true(block, user, folder):
    assert block.kind in CHECKS, f"nothing checks a block of `{block.kind}`"
    CHECKS[block.kind](block, user, folder)


@pytest.mark.parametrize("kind, text", [
    ("ruby", "puts 1\n"), ("", "tallis list\n"), ("sh", "tallis stat -e wrong true\ntrue\n"),
    ("cpp", "tallis::Counters{}.wrong();\n"), ("usage", "tallis list [--wrong]\n")])
def test_a_false_or_unknown_block_fails(kind, text, user, folder):
    with pytest.raises(AssertionError):
        test_the_block_is_true(Block(PAGES[0], 1, kind, text), user, folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_code_escapes(page):
    assert not re.search(r"```|~~~|<pre|\n\n {4}\S", prose_of(page)), "fence each block"
    if page.name in TESTED_BY:
        assert f"docs/{page.name}" in (SOURCE / TESTED_BY[page.name]).read_text()
        assert {block.kind for block in blocks_in(page)} <= {"sh", "python"}


def test_the_example_of_reducing_runs(user, folder):
    output = user.run(f"mpicxx -std=c++20 -O1 {SOURCE}/examples/mpi/reduce.cpp {FLAGS} && "
                      "mpiexec -n 2 ./a.out", folder)
    assert output == "PAPI_DP_OPS: 3000 in all, 2000 on rank 1\n"
