"""Programs build against a moved installation in each way that PAPI's users do."""

import re

import pytest

from conftest import BUILD, PROGRAMS, build, run

STRICT = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wundef", "-Werror"]
C_HEADERS = """assert complex ctype errno fenv float inttypes limits locale math setjmp signal
    stdarg stdbool stddef stdint stdio stdlib string time wchar unistd pthread sys/types""".split()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def assert_counts(program):
    output = run(program, cwd=program.parent, PAPI_EVENTS="PAPI_DP_OPS,calls", PAPI_REPORT=1).stdout
    # The calls are to multiply, and none is into the library.
    assert re.search(r'"PAPI_DP_OPS":"100",\s+"calls":"1"', output)


@pytest.mark.parametrize("standard", ["c99", "gnu99", "c11", "c2x", "c++98", "c++11", "c++20"])
@pytest.mark.parametrize("first", [True, False])
def test_the_header_is_silent_before_and_after_the_standard_ones(standard, first, tmp_path):
    is_cpp = "+" in standard
    others = ["bits/stdc++.h"] if is_cpp else [f"{name}.h" for name in C_HEADERS]
    headers = ["papi.h", *others] if first else [*others, "papi.h"]
    source = tmp_path / ("use.cpp" if is_cpp else "use.c")
    source.write_text("".join(f"#include <{header}>\n" for header in headers) + """
        #if PAPI_VERSION < PAPI_VERSION_NUMBER(7, 0, 0, 0) || PAPI_VERSION_MINOR(PAPI_VERSION) != 2
        #error
        #endif
        int codes[] = {PAPI_TOT_INS, PAPI_L1_DCM, PAPI_UE_MASK};
        int use(int code) {
            return IS_NATIVE(code) + IS_PRESET(code) + IS_USER_DEFINED(code) +
                   (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT);
        }\n""")
    # C++98 has no long long, which is the type of PAPI's values.
    run("cc", f"-std={standard}", *STRICT, "-Wno-long-long", f"-I{BUILD}/include", source)


def test_the_version_can_be_read_with_a_pattern(prefix):
    header = (prefix / "include/papi.h").read_text()
    assert re.findall(r"#define PAPI_VERSION\s+PAPI_VERSION_NUMBER\((.*)\)", header) == ["7,2,0,0"]


def test_pkg_config(prefix, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "papi >= 7",
                PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout.split()
    run("cc", PROGRAMS / "regions.c", *flags, cwd=tmp_path)
    assert_counts(tmp_path / "a.out")


def test_the_archive_needs_no_other_flag(prefix, tmp_path):
    run("cc", PROGRAMS / "regions.c", f"-I{prefix}/include", prefix / "lib/libpapi.a", cwd=tmp_path)
    assert not re.search("libpapi|libtallis", run("readelf", "-d", tmp_path / "a.out").stdout)
    assert_counts(tmp_path / "a.out")


def test_the_cmake_package(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(client C)
        find_package(PAPI 7 REQUIRED)
        foreach(library PAPI PAPI_static)
            add_executable(${{library}} {PROGRAMS}/regions.c)
            target_link_libraries(${{library}} PAPI::${{library}})
        endforeach()""")
    run("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=tmp_path)
    run("ninja", cwd=tmp_path)
    assert_counts(tmp_path / "PAPI")
    assert_counts(tmp_path / "PAPI_static")


def test_all_of_papis_tools_are_installed(prefix, debian):
    for tool in (debian / "bin").iterdir():
        assert tool.name in run(prefix / "bin" / tool.name, "--help").stdout


@pytest.mark.parametrize("included, spelling", [
    ("fpapi.h", "-funderscoring"), ("f77papi.h", "-fno-underscoring"),
    ("f90papi.h", "-fsecond-underscore")])
def test_fortran(included, spelling, tmp_path):
    program = build(PROGRAMS / "counting.F90", tmp_path / "counting", f'-DINCLUDED="{included}"',
                    spelling, compiler="gfortran")
    assert run(program).stdout == f"0 1000 0 {'PAPI_TOT_INS':20}|{'exact':20}|\n"
