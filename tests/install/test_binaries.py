"""The libraries live in other people's processes: what they export, and what they load."""
import re
import zipfile
from pathlib import Path

import pytest
from conftest import run

C = {"libc", "libm", "ld-linux-x86-64"}
CXX = C | {"libstdc++", "libgcc_s"}
# For each file: the libraries that it may need, and a pattern for all that it may export.
RULES = {
    "tallis": (C | {"libZydis"}, None),
    "tallis-run": (C | {"libZydis"}, None),
    "papi_avail": (CXX | {"libpapi", "libsde", "libtallis"}, None),
    "tallis-io": (set(), r"la_\w+"),
    "libtallis": (CXX | {"libZydis"}, r"tallis_\w+"),
    "libpapi": (CXX | {"libtallis"}, r"(?i)papif?_\w+"),
    "libsde": (CXX | {"libtallis"}, r"papi_sde_\w+|_sde_debug|_sde_be_verbose"),
    "_native": (CXX | {"libtallis"}, r"PyInit__native"),
    "libZydis": (C, r".*"),
}


def binaries(folder):
    return [path for path in Path(folder).rglob("*")
            if path.is_file() and not path.is_symlink() and path.read_bytes()[:4] == b"\x7fELF"]


def stem(name):
    return name.split(".")[0]


def symbols(path, which="--defined-only"):
    return set(run("nm", "--dynamic", which, "--just-symbols", path).split())


@pytest.fixture
def shipped(tree, packages):
    with zipfile.ZipFile(packages["whl"]) as wheel:
        wheel.extractall("wheel")
    files = binaries(tree) + binaries("wheel")
    assert {stem(path.name) for path in files} == set(RULES)
    return files


def test_needed_libraries_and_search_paths(shipped):
    for path in shipped:
        dynamic = run("readelf", "--dynamic", "--program-headers", "--wide", path)
        needed = {stem(name) for name in re.findall(r"Shared library: \[(.*)\]", dynamic)}
        assert needed <= RULES[stem(path.name)][0], path
        for folders in re.findall(r"Library r(?:un)?path: \[(.*)\]", dynamic):
            assert all(folder.startswith("$ORIGIN/") for folder in folders.split(":")), path
        assert re.search(r"GNU_STACK.* RW ", dynamic) and "TEXTREL" not in dynamic, path
        if stem(path.name) in ("libtallis", "libpapi", "libsde"):
            assert "NOW NODELETE" in dynamic, path


def test_exported_symbols(shipped):
    for path in shipped:
        if pattern := RULES[stem(path.name)][1]:
            exported = symbols(path)
            assert exported, path
            assert [name for name in exported if not re.fullmatch(pattern, name)] == [], path


def test_the_library_exports_what_its_headers_declare(tree):
    headers = "".join(path.read_text() for path in (tree / "include/tallis").glob("*.h"))
    declared = set(re.findall(r"^(?!static|typedef)\w[\w *]*\b(tallis_\w+)\(", headers, re.M))
    exported = symbols(tree / "lib/libtallis.so")
    assert {name for name in exported if not name.startswith("tallis_private_")} == declared


def test_the_module_keeps_to_pythons_stable_interface(tree):
    [module] = tree.rglob("_native.abi3.so")
    used = {name for name in symbols(module, "--undefined-only") if "Py" in name}
    assert "PyType_FromSpec" in used
    # Other names with an underscore would be private, and may go in any release.
    assert all(re.fullmatch(r"Py\w+|_Py_NoneStruct|_Py_Dealloc|\w+_SizeT", name) for name in used)
