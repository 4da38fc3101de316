"""Our headers and libraries beside PAPI's own."""

import os
import re
from pathlib import Path

import pytest

import reference
from conftest import BUILD, PROGRAMS, run

# What 7.2 changed. client.c shows that the older sonames undo it.
CHANGED_SINCE_7_0 = re.compile(
    r"PAPI_(VERSION|VER_CURRENT|NUM_ERRORS|PRESET_(ENUM|BIT)_\w+|NTV_ENUM_\w+)"
    r"|PAPI_(event|component)_info_t"
    r"|PAPI_component_info_t\.(?!\w*name$|description|\w*version|disabled)\w+")


def facts_in(include):
    """A C expression for each constant, size, offset and bit field of a papi.h."""
    text = run("cc", "-E", "-P", "-dD", f"{include}/papi.h").stdout
    constants = re.findall(r"^#define ((?:PAPIF?|USER_EVENT)_\w+) \S", text, re.M)
    text = re.sub(r"^#.*", "", text, flags=re.M)
    for body in re.findall(r"enum\s*\{(.*?)\}", text, re.S):
        constants += re.findall(r"(?:^|,)\s*(PAPI_\w+)", body)
    facts = {name: name for name in constants}
    for body, name in re.findall(r"(?:struct|union)[\w\s]*\{([^{}]*)\}\s*(PAPI_\w+)", text):
        facts[name] = f"sizeof({name})"
        for field, bits in re.findall(r"(\w+)(?:\s*\[\w+\])*\s*(:\s*\d+)?\s*;", body):
            facts[f"{name}.{field}"] = (
                f"({{ {name} s = {{0}}; s.{field} = 1; first_bit(&s); }})" if bits else
                f"offsetof({name}, {field}) * 100000 + sizeof((({name}*)0)->{field})")
    return facts


def values_of(facts, include, folder):
    lines = "".join(f'printf("%lld\\n", (long long)({code}));\n' for code in facts.values())
    (folder / "facts.c").write_text(f"""
        #include <papi.h>
        #include <stddef.h>
        #include <stdio.h>
        int first_bit(void* start) {{
            int bit = 0;
            while (!(((char*)start)[bit / 8] >> bit % 8 & 1)) ++bit;
            return bit;
        }}
        int main(void) {{ {lines} }}""")
    run("cc", f"-I{include}", "facts.c", cwd=folder)
    return dict(zip(facts, run(folder / "a.out").stdout.split()))


def differences(include, folder):
    facts = facts_in(include)
    assert len(facts) > 700
    theirs, ours = (values_of(facts, side, folder) for side in (include, BUILD / "include"))
    return {name for name in facts if theirs[name] != ours[name]}, facts


def test_the_header_is_7_0_but_for_what_7_2_changed(debian, tmp_path):
    different, facts = differences(debian / "include", tmp_path)
    assert different == set(filter(CHANGED_SINCE_7_0.fullmatch, facts))


def test_the_header_is_7_2(tmp_path):
    prefix = os.environ.get("PAPI_7_2_PREFIX")
    if not prefix:
        pytest.skip("PAPI_7_2_PREFIX names no installation of PAPI 7.2, such as conda-forge's")
    assert differences(Path(prefix) / "include", tmp_path)[0] == set()


def test_the_prototypes_are_papis(debian, tmp_path):
    text = run("cc", "-E", "-P", debian / "include/papi.h").stdout
    prototypes = re.findall(r"^ *(?!typedef)\w[\w *]*\bPAPI_\w+\([^;]*\);", text, re.M)
    assert len(prototypes) == 89
    (tmp_path / "again.c").write_text("#include <papi.h>\n" + "\n".join(prototypes))
    run("cc", "-fsyntax-only", f"-I{BUILD}/include", tmp_path / "again.c")


def test_the_fortran_constants_are_papis(debian):
    def constants(prefix):
        pairs = re.findall(r"#define (\w+) +(.*)", (prefix / "include/fpapi.h").read_text())
        return {(name, re.sub("[() ]", "", value)) for name, value in pairs}

    different = {name for name, _ in constants(debian) - constants(BUILD)}
    assert different == {"PAPI_VERSION", "PAPI_VER_CURRENT", "PAPI_NUM_ERRORS"}


@pytest.mark.parametrize("soname", ["libpapi.so.7.0", "libpapi.so.7.1", "libpapi.so.7.2"])
def test_each_library_exports_papis_functions_as_gates(debian, soname):
    def exports(library):
        rows = [line.split() for line in run("objdump", "-T", library).stdout.splitlines()]
        return {row[-1]: row[3] for row in rows if len(row) > 5 and "*UND*" not in row}

    theirs = {name for name in exports(reference.library_folder(debian) / "libpapi.so")
              if re.match("PAPIF?_|papif_", name)}
    assert len(theirs) == 89 + 4 * 73
    corrected = {name.upper() for name in theirs if name.startswith("PAPIF_")}
    assert exports(BUILD / "lib" / soname) == dict.fromkeys(theirs | corrected, "tallis_gates")
    assert f"soname: [{soname}]" in run("readelf", "-d", BUILD / "lib" / soname).stdout


def test_a_binary_built_for_7_0_sees_what_a_new_one_does(debian, tmp_path):
    for name, prefix in [("old", debian), ("new", BUILD)]:
        libraries = reference.library_folder(prefix)
        run("cc", PROGRAMS / "client.c", "-o", tmp_path / name, f"-I{prefix}/include",
            f"-L{libraries}", f"-Wl,-rpath-link,{libraries}", "-lpapi")
    new = run(tmp_path / "new", LD_LIBRARY_PATH=BUILD / "lib").stdout
    assert "PAPI_BR_UCN branch" in new and "exact" in new
    assert run(tmp_path / "old", LD_LIBRARY_PATH=BUILD / "lib").stdout == new


@pytest.mark.parametrize("command, expected", [
    ("papi_avail -a", r"PAPI_TOT_INS +0x80000032 +No +.*\(exact\)"),
    ("papi_avail -c --br", r"PAPI_BR_UCN(.*\n)+Of \d available"),
    ("papi_native_avail", r"\| instructions +\|"),
    ("papi_component_avail", r"Native: [1-9]\d*, Preset: [1-9]\d*, Counters: [1-9]"),
    ("papi_command_line PAPI_TOT_INS", r"PAPI_TOT_INS : \t[1-9]\d{5}"),
    ("papi_hardware_avail", r"Numa Node 0 Memory +: [1-9]\d*MB"),
    ("papi_native_avail", r"\| appio:::READ_BYTES +\|"),
    ("papi_error_codes", "There are 28 error codes"),
    ("papi_version", r"7\.0\.0\.0"),
])
def test_debians_tools_run_on_our_library(debian, command, expected):
    tool, *arguments = command.split()
    output = run(debian / "bin" / tool, *arguments, LD_LIBRARY_PATH=BUILD / "lib").stdout
    assert re.search(expected, output)
