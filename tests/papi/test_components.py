"""The sde and sysdetect tests of Debian's papi-examples, on Tallis, and our C++ header."""

import pytest

from conftest import BUILD, PROGRAMS, build, run

SDE_TESTS = ["Minimal_Test", "Simple_Driver Simple_Lib", "Simple2_Driver Simple2_Lib",
             "Simple2_NoPAPI_Driver Simple2_Lib", "Recorder_Driver Lib_With_Recorder",
             "Created_Counter_Driver Lib_With_Created_Counter",
             "Overflow_Driver Lib_With_Created_Counter",
             "Simple_CountingSet_Driver CountingSet_Lib",
             "MemoryLeak_CountingSet_Driver CountingSet_Lib"]


@pytest.fixture(scope="module")
def examples(debian):
    return debian / "share/doc/papi-examples/examples"


@pytest.fixture(scope="module")
def testlib(examples, tmp_path_factory):
    """The flags that add the suite's own helpers."""
    helpers = tmp_path_factory.mktemp("testlib") / "test_utils.o"
    run("cc", "-c", "-w", examples / "testlib/test_utils.c", "-o", helpers, f"-I{BUILD}/include")
    return ["-w", f"-I{examples}/testlib", helpers, "-lpapi", "-lm"]


def shared_library(examples, name, folder):
    return build(examples / f"components/sde/tests/{name}.c", folder / f"lib{name}.so", "-w",
                 f"-I{examples}/testlib", "-shared", "-fPIC", "-Wl,--as-needed", "-lsde")


@pytest.mark.parametrize("test", SDE_TESTS)
def test_debians_sde_tests_pass(examples, testlib, tmp_path, test):
    driver, *names = test.split()
    libraries = [shared_library(examples, name, tmp_path) for name in names]
    program = build(examples / f"components/sde/tests/{driver}.c", tmp_path / driver, *libraries,
                    *testlib, "-lsde")
    assert "PASSED" in run(program).stdout


def test_the_archives_serve_a_library_that_is_linked_in(examples, testlib, tmp_path):
    tests = examples / "components/sde/tests"
    run("cc", tests / "Recorder_Driver.c", tests / "Lib_With_Recorder.c", *testlib[:3], "-o",
        tmp_path / "static", f"-I{BUILD}/include", f"-L{BUILD}/lib", "-l:libpapi.a", "-l:libsde.a")
    assert "PASSED" in run(tmp_path / "static").stdout


def test_native_avail_lists_a_librarys_events(examples, tmp_path):
    library = shared_library(examples, "Simple2_Lib", tmp_path)
    listing = run(BUILD / "bin/papi_native_avail", "-sde", library, "-i", "sde").stdout
    assert "sde:::Simple2::ANY_WATERMARK_REACHED" in listing and "reported: 5" in listing


def test_debians_device_query_passes(examples, testlib, tmp_path):
    source = examples / "components/sysdetect/tests/query_device_simple.c"
    output = run(build(source, tmp_path / "query", *testlib)).stdout
    assert "PASSED" in output and "L1d Cache" in output and "NVIDIA" in output


def test_the_cpp_header_works_from_cpp_11(tmp_path):
    run(build(PROGRAMS / "exporting.cc", tmp_path / "exporting", "-std=c++11", "-Wall", "-Wextra",
              "-Wpedantic", "-Werror", "-lsde", compiler="c++"))
