"""The appio source in real programs: each family of calls, each way to link, and `tallis stat`."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["TALLIS_BUILD_DIR"])
PROGRAMS = Path(__file__).parent / "programs"
TALLIS = BUILD / "bin/tallis"
LINK = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
EXACT = "instructions,branches,taken-branches,calls,loads,stores,load-bytes,system-calls"

# What each case of families.c must give. R, W and V stand for READ, WRITE and RECV, and a leading S
# for SOCK. Any other event must be 0, but for the times.
FAMILIES = {
    "plain_reads": "R_CALLS=3 R_BYTES=25 R_SHORT=1 R_EOF=1 R_BLOCK_SIZE=40",
    "positional": "R_CALLS=2 R_BYTES=15 R_SHORT=1 R_BLOCK_SIZE=10"
                  " W_CALLS=1 W_BYTES=7 W_BLOCK_SIZE=7",
    "vectors": "R_CALLS=3 R_BYTES=12 R_SHORT=1 R_EOF=1 R_BLOCK_SIZE=7"
               " W_CALLS=3 W_BYTES=21 W_BLOCK_SIZE=7",
    "failures": "R_CALLS=2 R_ERR=2 R_BLOCK_SIZE=5 W_CALLS=2 W_ERR=1 W_BYTES=10 W_BLOCK_SIZE=10",
    "would_block": "R_CALLS=1 R_ERR=1 R_WOULD_BLOCK=1 R_BLOCK_SIZE=10"
                   " W_CALLS=2 W_BYTES=4096 W_SHORT=1 W_ERR=1 W_WOULD_BLOCK=1 W_BLOCK_SIZE=4100"
                   " V_CALLS=1 V_ERR=1 V_WOULD_BLOCK=1 V_BLOCK_SIZE=10",
    "interrupted": "R_CALLS=1 R_ERR=1 R_INTERRUPTED=1 R_WOULD_BLOCK=1 R_BLOCK_SIZE=10"
                   " SR_CALLS=1 SR_ERR=1 SR_WOULD_BLOCK=1"
                   " W_CALLS=2 W_BYTES=4096 W_ERR=1 W_INTERRUPTED=1 W_WOULD_BLOCK=1"
                   " W_BLOCK_SIZE=2050"
                   " V_CALLS=1 V_ERR=1 V_INTERRUPTED=1 V_WOULD_BLOCK=1 V_BLOCK_SIZE=10",
    "sockets": "R_CALLS=1 R_BYTES=6 R_SHORT=1 R_BLOCK_SIZE=10 SR_CALLS=1 SR_BYTES=6 SR_SHORT=1"
               " W_CALLS=3 W_BYTES=21 W_BLOCK_SIZE=7 SW_CALLS=3 SW_BYTES=21"
               " V_CALLS=4 V_BYTES=15 V_SHORT=1 V_EOF=1 V_BLOCK_SIZE=10",
    "messages": "W_CALLS=2 W_BYTES=21 W_BLOCK_SIZE=10 SW_CALLS=2 SW_BYTES=21"
                " V_CALLS=2 V_BYTES=21 V_BLOCK_SIZE=10",
    "copies": "R_CALLS=3 R_BYTES=25 R_SHORT=1 R_BLOCK_SIZE=10"
              " W_CALLS=3 W_BYTES=25 W_SHORT=1 W_BLOCK_SIZE=10 SW_CALLS=1 SW_BYTES=10",
    "opens": "OPEN_CALLS=8 OPEN_ERR=2 OPEN_FDS=3",
    "seeks": "SEEK_CALLS=4 SEEK_ABS_STRIDE_SIZE=8",
    "waits": "",
    "stream_blocks": "R_CALLS=4 R_BYTES=25 R_SHORT=1 R_EOF=1 R_ERR=1 R_BLOCK_SIZE=32"
                     " W_CALLS=3 W_BYTES=8202 W_ERR=1 W_BLOCK_SIZE=2735",
    "stream_lines": "R_CALLS=4 R_BYTES=25 R_EOF=1 R_BLOCK_SIZE=6"
                    " W_CALLS=3 W_BYTES=30 W_BLOCK_SIZE=10",
    "formats": "R_CALLS=3 R_BYTES=25 R_EOF=1 R_BLOCK_SIZE=8 W_CALLS=3 W_BYTES=54 W_BLOCK_SIZE=18",
    "inline_code": "R_CALLS=800 R_BYTES=10000 R_EOF=400 R_BLOCK_SIZE=1 SEEK_CALLS=400"
                   " W_CALLS=3 W_BYTES=10000 W_BLOCK_SIZE=1",
    "wide": "R_CALLS=26 R_BYTES=25 R_EOF=1 W_CALLS=2 W_BYTES=14",
    "memory_streams": "W_CALLS=1 W_BYTES=25 W_BLOCK_SIZE=25",
}
SHORT = {"R": "READ", "W": "WRITE", "V": "RECV", "SR": "SOCK_READ", "SW": "SOCK_WRITE"}


def run(*command, status=0, text=None, **variables):
    environment = {"PATH": os.environ["PATH"], **{k: str(v) for k, v in variables.items()}}
    result = subprocess.run(command, env=environment, input=text, capture_output=True, text=True,
                            timeout=60)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def compile_program(source, *flags):
        output = tmp_path_factory.mktemp("build") / Path(source).stem
        run("cc", "-O1", "-w", PROGRAMS / source, "-o", output, f"-I{BUILD}/include",
            f"-I{PROGRAMS.parents[2]}/include", *LINK, *flags)
        return output
    return compile_program


@functools.cache
def appio_events():
    return ",".join(re.findall(r"appio:::(\w+)", run(TALLIS, "list", "appio").stdout))


def values_in(text):
    return {name: int(value) for name, value in re.findall(r"(\S+)=(\d+)", text)}


def cases_in(output):
    return {line.split()[0]: values_in(line) for line in output.splitlines()}


def without_times(values):
    return {name: value for name, value in values.items() if not name.endswith("USEC")}


def expected_of(case):
    return values_in(re.sub(r"\b(S?[RWV])_", lambda match: SHORT[match[1]] + "_", FAMILIES[case]))


def stat(events, *command, options=(), **arguments):
    """Returns the counts, and the command's output."""
    result = run(TALLIS, "stat", "-x", ",", "-e", events, *options, "--", *command, **arguments)
    rows = [line.split(",") for line in result.stderr.splitlines() if line.count(",") >= 6
            and not line.startswith("#")]
    return {row[2]: int(row[0]) if row[0].isdigit() else row[0] for row in rows}, result.stdout


def test_all_of_papis_events_are_there():
    names = appio_events().split(",")
    assert len(set(names)) == 45 and {"SOCK_WRITE_WOULD_BLOCK", "RECV_EOF"} < set(names)


@pytest.mark.parametrize("flags, imports", [
    ([], "read fread open"),
    (["-D_FORTIFY_SOURCE=2"], "__read_chk __pread_chk __fread_chk __fgets_chk __recv_chk"
     " __recvfrom_chk __fprintf_chk __dprintf_chk __open_2 __openat_2"),
    (["-D_FILE_OFFSET_BITS=64"], "pread64 preadv64v2 open64 fopen64 sendfile64 fseeko64"),
    (["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64", "-fno-plt", "-Wl,-z,now"], "__pread64_chk"),
    (["-no-pie", "-fno-pie", "-lc"], "read"),
])
def test_each_family_of_calls(build, flags, imports):
    program = build("families.c", *flags, "-ltallis")
    assert set(imports.split()) < set(re.findall(r"\w+", run("nm", "-Du", program).stdout))
    cases = cases_in(run(program, appio_events()).stdout)
    assert {case: without_times(values) for case, values in cases.items()} == {
        case: expected_of(case) for case in FAMILIES}
    assert cases["waits"]["SELECT_USEC"] > 5900
    assert min(cases["interrupted"][f"{family}_USEC"]
               for family in ["READ", "WRITE", "RECV", "SOCK_READ"]) > 0


@pytest.mark.parametrize("ending", ["line", "items", "exec", "_exit", "fork"])
def test_bytes_that_no_result_tells(build, ending):
    assert stat("READ_BYTES", build("endings.c"), ending)[0] == {"READ_BYTES": 20}


def test_exact_counts_are_the_same_with_the_hooks_and_theirs_with_translation(build):
    program = build("families.c", "-ltallis")
    alone = cases_in(run(program, EXACT).stdout)
    both = cases_in(run(program, f"{EXACT},{appio_events()}").stdout)
    assert alone["formats"]["instructions"] > 1000
    assert {case: without_times(values) for case, values in both.items()} == {
        case: {**counts, **expected_of(case)} for case, counts in alone.items()}


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize("libraries", [["-lpapi"], ["-lc", "-l:libpapi.a"]])
def test_copying_the_group_file_gives_what_strace_shows(build, libraries, tmp_path):
    program = build("copy_group.c", *libraries)
    log = tmp_path / "trace"
    values = values_in(run("strace", "-o", log, "-s0", program).stdout)
    copying = log.read_text().split('"/etc/group"')[1].split("\nclose(")[0]
    expected = {}
    for call in ["read", "write"]:
        sizes = [(int(asked), int(got)) for asked, got in
                 re.findall(rf"^{call}\(.*, (\d+)\) += (-?\d+)", copying, re.MULTILINE)]
        expected |= {f"{call.upper()}_{name}": value for name, value in [
            ("CALLS", len(sizes)), ("BYTES", sum(max(got, 0) for _, got in sizes)),
            ("ERR", sum(got < 0 for _, got in sizes)),
            ("SHORT", sum(0 < got < asked for asked, got in sizes))]}
        expected.setdefault("READ_EOF", sum(got == 0 for _, got in sizes))
    assert without_times(values) == expected
    assert values["READ_BYTES"] == os.path.getsize("/etc/group") and values["READ_EOF"] == 1


def test_one_set_mixes_four_sources(build):
    values = values_in(run(build("together.c", "-lpapi")).stdout)
    assert values["READ_BYTES"] == values["io:::rchar"] == 100_000
    assert values["PAPI_TOT_INS"] > 1000 and values["page-faults"] > 0
    assert values["net:::lo:rx:bytes"] > 100_000


@pytest.mark.parametrize("wrapped", [False, True])
def test_libraries_that_are_loaded_late(build, wrapped):
    wrapper = build("plugin.c", "-shared", "-fPIC", "-DWRAPPER")
    variables = {"LD_PRELOAD": wrapper} if wrapped else {}
    assert run(build("late.c"), BUILD / "lib/libtallis.so", build("plugin.c", "-shared", "-fPIC"),
               **variables).stdout == "15\n"


def test_no_name_of_libc_is_exported():
    for library in ["lib/libtallis.so", "lib/libpapi.so", "lib/libsde.so",
                    "libexec/tallis/tallis-io.so"]:
        names = run("nm", "-Dj", "--defined-only", BUILD / library).stdout.split()
        assert names and all(re.match("(?i)tallis_|papi|la_|_sde_|likwid_", name) for name in names)


@pytest.mark.parametrize("beside", ["", ",instructions"])
class TestCommands:
    def test_every_thread_and_child_counts(self, beside):
        script = """if True:
            import os, subprocess, threading
            thread = threading.Thread(target=os.write, args=(1, b"a" * 10))
            thread.start()
            thread.join()
            subprocess.run(["/bin/echo", "b" * 99], env={})
            os.system("seq 1000 | tail -n 1 > /dev/null")"""
        counts, output = stat("WRITE_BYTES" + beside, "/usr/bin/python3", "-BIS", "-c", script)
        assert len(output) == 110 and counts["WRITE_BYTES"] == 110 + 3893 + 5

    @pytest.mark.parametrize("command", ["sort -r", "cut -c2-", "rev", "sed s/1/one/", "uniq -c"])
    def test_a_filter_moves_just_its_input_and_its_output(self, beside, command):
        text = "".join(f"{number}\n" for number in range(5000))
        counts, output = stat("READ_BYTES,WRITE_BYTES" + beside, *command.split(), text=text)
        # sed's libselinux also reads files in /proc.
        assert counts["READ_BYTES"] == len(text) or command.startswith("sed")
        assert counts["WRITE_BYTES"] == len(output)

    def test_the_command_sees_its_own_environment(self, beside):
        variables = {f"V{number}": number for number in range(600)}
        for command in [["env"], ["sh", "-c", "env; ls /proc/self/fd"]]:
            output = stat("READ_CALLS" + beside, *command, **variables)[1]
            assert output == run(*command, **variables).stdout

    def test_a_static_program_is_not_counted(self, beside, build):
        program = build("cancelled.c", "-static")
        for command in [[program], ["sh", "-c", f"{program}; true"]]:
            counts, output = stat("WRITE_BYTES" + beside, *command)
            assert counts["WRITE_BYTES"] == "<not counted>" and output == "cleaned up\n"

    def test_cancellation_unwinds_through_a_hook(self, beside, build):
        counts, output = stat("WRITE_BYTES" + beside, build("cancelled.c", "-fexceptions"))
        assert output == "cleaned up\n" and counts["WRITE_BYTES"] == 11

    def test_a_script_with_no_first_line_is_followed(self, beside, tmp_path):
        script = tmp_path / "script"
        script.write_text("echo 1234\n")
        script.chmod(0o755)
        assert stat("WRITE_BYTES" + beside, script)[0]["WRITE_BYTES"] == 5


def test_a_command_that_counts_its_own_io_is_counted_too(build):
    counts, output = stat("READ_BYTES", build("copy_group.c", "-lpapi"))
    assert counts["READ_BYTES"] == values_in(output)["READ_BYTES"] == os.path.getsize("/etc/group")


@pytest.mark.parametrize("command", ["seq 999", "ls -l /usr/share"])
def test_the_hooks_add_nothing_to_a_real_programs_exact_counts(command):
    alone = stat(EXACT, *command.split(), options=["--stable"])[0]
    both = stat(EXACT + ",WRITE_USEC", *command.split(), options=["--stable"])[0]
    assert without_times(both) == alone


def test_the_hooks_add_nothing_to_a_commands_exact_counts(build):
    program = build("families.c", "-DALONE")
    command = ["env", "PATH=/no/such/folder:" + str(program.parent), program.name, "instructions"]
    alone = stat(EXACT, *command, options=["--stable"])[0]
    both = stat(f"{EXACT},{appio_events()}", *command, options=["--stable"])[0]
    assert {name: both[name] for name in alone} == alone
    assert without_times(stat(appio_events(), *command)[0]).items() < both.items()
    assert both["RECV_BYTES"] == 36


def test_the_models_see_no_access_of_the_hooks():
    def counts(events):
        return stat("instructions,L1-dcache-load-misses,cycles" + events, "seq", "9999",
                    options=["--stable", "--model"])[0]
    alone = counts("")
    both = counts(",WRITE_BYTES")
    # libc runs a little lower on the stack, which moves a few misses.
    assert both["WRITE_BYTES"] == 48888
    assert {name: both[name] for name in alone} == pytest.approx(alone, rel=0.02)
    assert both["instructions"] == alone["instructions"]


def test_the_kernels_view_of_a_command_leaves_out_the_hooks():
    command = ["sh", "-c", "cat /etc/group; cat /etc/group"]
    alone = stat("io:::rchar,io:::syscr,io:::wchar", *command)[0]
    assert alone["io:::wchar"] == 2 * os.path.getsize("/etc/group")
    assert alone.items() < stat("io:::rchar,io:::syscr,io:::wchar,READ_BYTES", *command)[0].items()
    assert stat("io:::rchar,instructions", "true")[0]["io:::rchar"] == "<not counted>"
