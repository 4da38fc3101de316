import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ["TALLIS_BUILD_DIR"])
HERE = Path(__file__).parent
SOURCE = HERE.parent.parent
TALLIS = BUILD / "bin/tallis"
LINK = [f"-I{SOURCE}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ltallis"]
HOSTILE = '=</script><img src=x onerror="document.title=1">,`|;\\'

sys.path.append(str(SOURCE / "tests/support"))
pytest_plugins = ["browser"]


def run(*command, status=0, stdin=subprocess.DEVNULL, **variables):
    environment = {"PATH": os.environ["PATH"], **{k: str(v) for k, v in variables.items()}}
    result = subprocess.run([str(word) for word in command], env=environment, stdin=stdin,
                            capture_output=True, text=True, timeout=120)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def tallis(*words, **options):
    return run(TALLIS, *words, **options)


def load(path="tallis.json"):
    return json.loads(Path(path).read_text())


def save(result, path):
    Path(path).write_text(json.dumps(result))
    return path


def rows(table):
    return [dict(zip(table, values)) for values in zip(*table.values())]


def functions(result):
    return {row["name"]: row for row in rows(result["profile"]["functions"])}


def calls_of(result):
    names = result["profile"]["functions"]["name"]
    return {(names[row["caller"]], names[row["callee"]]): row
            for row in rows(result["profile"]["calls"])}


def record(*words, **options):
    tallis("record", *words, **options)
    return load()


def record_exactly(*words, **options):
    return record("--method", "exact", *words, **options)


def line_with(mark, source="shop.cpp"):
    lines = (HERE / "programs" / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if mark in line]
    return number


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    def built(source, *flags, name=None):
        output = tmp_path_factory.mktemp("program") / (name or Path(source).stem)
        compiler = ["c++", "-std=c++20"] if str(source).endswith(".cpp") else ["cc"]
        run(*compiler, "-O2", "-g", HERE / "programs" / source, "-o", output, *flags)
        return output
    return built


@pytest.fixture(scope="session")
def shop(build):
    return build("shop.cpp", "-fno-omit-frame-pointer")


@pytest.fixture(scope="session")
def recorded(shop, tmp_path_factory):
    """The path of an exact profile of the shop, with a timeline."""
    path = tmp_path_factory.mktemp("recorded") / "shop.json"
    tallis("record", "--stable", "-e", "instructions,loads", "-I", 2, "-o", path, shop)
    return path


@pytest.fixture
def hostile(recorded):
    """The same, with markup wherever a program can choose the text."""
    result = load(recorded)
    profile = result["profile"]
    names = profile["functions"]["name"]
    names[names.index("shop::checksum(int)")] = HOSTILE + "\nnext"
    profile["inlined_names"] = [HOSTILE for _ in profile["inlined_names"]]
    profile["objects"] = [HOSTILE for _ in profile["objects"]]
    result.update(command=[HOSTILE], notes=[HOSTILE])
    return save(result, "hostile.json")
