"""The man pages and completion, beside the help that they are made from."""
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, PLAIN, SOURCE, run

TALLIS = BUILD / "bin/tallis"
MANUAL = BUILD / "share/man/man1"


def help_of(*subcommands):
    options, _, below = run(TALLIS, *subcommands, "--help").partition("Subcommands:\n")
    return (re.findall(r"^  (?:-\w,)?(--[\w-]+)", options, re.M),
            re.findall(r"^  (\w+)", below, re.M))


def offers(*words):
    kind, *lines = run(TALLIS, "--complete", *words).splitlines()
    return [line.split("\t")[0] for line in lines] if kind == "words" else kind


def test_each_option_of_the_help_is_in_the_manual_and_is_offered():
    subcommands = help_of()[1]
    assert "stat" in subcommands and offers("") == subcommands
    for name in subcommands:
        page = run("man", "--local-file", MANUAL / f"tallis-{name}.1")
        for words in [[name]] + [[name, action] for action in help_of(name)[1]]:
            options = help_of(*words)[0]
            assert options and offers(*words, "--") == options
            assert [option for option in options if option not in page] == []


def test_every_program_has_a_page_that_formats_cleanly():
    programs = {path.name for path in (BUILD / "bin").iterdir() if "output_writer" not in path.name}
    assert programs <= {path.stem for path in MANUAL.iterdir()}
    assert run("groff", "-man", "-Tutf8", "-ww", "-z", *MANUAL.iterdir()) == ""
    version = run(TALLIS, "--version").split()[1]
    for page in MANUAL.iterdir():
        assert f'"Tallis {version}"' in page.read_text()
        assert re.search(rf'"{page.stem} - \w', run("lexgrog", page))


@pytest.mark.parametrize("words, expected", [
    (["stat", "--method", ""], ["auto", "hardware", "exact"]),
    (["stat", "--method=e"], ["--method=exact"]),
    (["stat", "-je", "loads,PAPI_DP_O"], ["loads,PAPI_DP_OPS"]),
    (["stat", "-ePAPI_DP_O"], ["-ePAPI_DP_OPS"]),
    (["stat", "-e", "papi_dp"], ["PAPI_DP_OPS"]),
    (["stat", "-M", "flops-d"], ["FLOPS_DP"]),
    (["stat", "-e", "cache-mis"], []),
    (["stat", "--model", "-e", "cache-mis"], ["cache-misses"]),
    (["stat", "-M", "IPC,FLOPS_D"], ["IPC,FLOPS_DP"]),
    (["stat", "-M", "./"], "files"),
    (["stat", "-j", "--field"], []),
    (["stat", "-x,", "-r", "3", "gz"], "command 5"),
    (["record", "-o", "stat", "--", "-odd", "--help"], "command 5"),
    (["report", "-f", "c"], ["callgrind", "csv"]),
    (["report", "--by", "lines,re"], ["lines,regions"]),
    (["report", "job.0.json", ""], "files"),
    (["compare", "base.json", ""], "files"),
    (["compare", "-f", ""], ["table", "markdown"]),
    (["ctl", "job", "st"], ["start", "stop"]),
    (["pmc", "decode", "--layout", "a"], ["amd", "arm"]),
    (["nonsense", ""], []),
])
def test_what_is_offered(words, expected):
    assert offers(*words) == expected


SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"""source /usr/share/bash-completion/bash_completion
        source {SOURCE}/packaging/tallis.bash"""),
    "zsh": (["zsh", "-fi"], f"""cp {SOURCE}/packaging/tallis.zsh _tallis; fpath=($PWD $fpath)
        autoload compinit; compinit -u -D; bindkey -e"""),
}
TYPED = {
    "tallis vali": "tallis validate",
    "tallis stat --method=ex": "tallis stat --method=exact",
    "tallis stat -e loads,PAPI_DP_O": "tallis stat -e loads,PAPI_DP_OPS",
    "tallis stat -e loads:u,PAPI_DP_O": "tallis stat -e loads:u,PAPI_DP_OPS",
    "tallis stat -e papi_dp": "tallis stat -e PAPI_DP_OPS",
    "tallis report count_p": "tallis report count_papi.c",
    "tallis report --output=count_p": "tallis report --output=count_papi.c",
    "tallis stat --method=exact -e loads:u -- papi_ver":
        "tallis stat --method=exact -e loads:u -- papi_version",
    "tallis record tallis doc": "tallis record tallis doctor",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key(shell):
    command, set_up = SHELLS[shell]
    Path("set-up").write_text(set_up)
    keyboard, terminal = pty.openpty()
    environment = {**PLAIN, "PATH": f"{BUILD}/bin:{PLAIN['PATH']}", "HOME": ".", "TERM": "xterm"}
    with subprocess.Popen(["setsid", "--ctty", "--wait", *command], env=environment, stdin=terminal,
                          stdout=terminal, stderr=terminal) as child:
        try:
            # Ctrl-A goes to the start of the completed line, to have it written to a file.
            for keys in ["source ./set-up", *(f"{line}\t\x01echo >> lines " for line in TYPED)]:
                os.write(keyboard, f"{keys}\necho DO''NE\n".encode())
                screen = b""
                while b"DONE" not in screen:
                    assert select.select([keyboard], [], [], 30)[0], screen
                    screen += os.read(keyboard, 4096)
        finally:
            child.kill()
    assert Path("lines").read_text().splitlines() == list(TYPED.values())
