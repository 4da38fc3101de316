"""The workflow of docs/ci.md: its steps on a real repository, and its syntax by actionlint."""

import shutil
import subprocess

import pytest
import yaml

from conftest import BUILD
from pages import SOURCE, blocks_in

[WORKFLOW] = [block.text for block in blocks_in(SOURCE / "docs/ci.md") if block.kind == "yaml"]
PROGRAM = "int main(void) {{ for (volatile int turn = 0; turn < {}; ++turn) {{}} }}\n"


@pytest.mark.parametrize("turns, status, verdict", [(100_100, 0, "**Passed:**"),
                                                    (110_000, 1, "most in `main`")])
def test_the_steps_judge_a_change(turns, status, verdict, user, folder, tmp_path):
    (folder / "tools/tallis").mkdir(parents=True)
    (folder / "Makefile").rename(folder / "tools/tallis/Makefile")
    for count in [100_000, turns]:
        (folder / "app.c").write_text(PROGRAM.format(count))
        user.run("git init -q; git add app.c; "
                 "git -c user.name=test -c user.email=test@example.org commit -qm change", folder)
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_PATH": str(tmp_path / "path"),
              "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
              "GITHUB_SHA": user.run("git rev-parse HEAD", folder).strip()}

    [job] = yaml.safe_load(WORKFLOW)["jobs"].values()
    packages, install, count, compare = [step["run"] for step in job["steps"] if "run" in step]
    user.run(f"dpkg-query --show {packages.split('--yes')[1]}", folder)
    user.run(install, folder, **runner)
    runner["PATH"] = (tmp_path / "path").read_text().strip() + ":/usr/bin"
    user.run(count, folder, **runner)
    user.run(compare, folder, status=status, **runner)
    assert verdict in (tmp_path / "summary").read_text() and (tmp_path / "profile.html").exists()


def test_actionlint_accepts_it():
    place = BUILD / "actionlint"
    if not (shutil.which("actionlint") or place.exists()):
        if not shutil.which("micromamba"):
            pytest.skip("needs actionlint, or micromamba to install it from conda-forge")
        subprocess.run(["micromamba", "create", "-qy", "-p", place, "-c", "conda-forge",
                        "actionlint"], check=True)
    subprocess.run([shutil.which("actionlint") or place / "bin/actionlint", "-"], input=WORKFLOW,
                   text=True, check=True)
