"""Each package, used as the manual says, where the checkout and the build cannot be seen."""
import re
import sys
import tarfile
from pathlib import Path

from conftest import (BUILD, OFFLINE, SOURCE, example, make_environment, run, run_builder,
                      with_settings, without_checkout)

HIDE_ZYDIS = 'for file in /usr/lib/*/libZydis.so.*.*.*; do mount --bind /dev/null "$file"; done'


def test_the_tarball(tree):
    output = without_checkout(example("Using a tree") + """
        ./use_python.sh
        ./use_libraries.sh
        python3 -m tallis --version
        papi_command_line PAPI_TOT_INS
        man papi_avail tallis""", HIDE_ZYDIS, DIR=tree)
    assert "PAPI_AVAIL(1)" in output and "1 xfailed" in output


def test_the_deb_in_a_root_of_its_own(packages):
    Path("root/var/lib/dpkg").mkdir(parents=True)
    dpkg = 'dpkg --root="$PWD/root" --log=/dev/null --force-depends --force-script-chrootless'
    output = without_checkout(f"""
        {dpkg} --install {packages["deb"]}
        unshare --mount bash -exo pipefail -c "$USE"
        PYTHONPATH=root/usr/lib/python3/dist-packages python3 -c 'import tallis'
        {dpkg} --purge tallis""", USE=f"""
        mount -t overlay -o lowerdir=root/usr:/usr none /usr
        {example("Beside a system PAPI")}
        ./use_python.sh
        make count_tallis && ./count_tallis
        PAPI_ROOT=/usr/lib/tallis PKG_CONFIG_PATH=/usr/lib/tallis/lib/pkgconfig ./use_libraries.sh
        test -f /usr/share/bash-completion/completions/tallis
        test -f /usr/share/zsh/vendor-completions/_tallis""")
    assert "TALLIS-STAT(1)" in output and re.search(r"[\d,]{5,} +instructions", output)
    assert not Path("root/usr").exists()


def test_the_deb_has_no_file_where_a_papi_has_one(packages):
    paths = [line.split()[5] for line in run("dpkg-deb", "--contents", packages["deb"]).splitlines()
             if not line.startswith("d")]
    outside = [path for path in paths if not path.startswith("./usr/lib/tallis/")]
    assert "./usr/bin/tallis" in outside and "./usr/lib/tallis/lib/libpapi.so.7.2" in paths
    assert [path for path in outside if "papi" in path.lower() or "tallis" not in path] == []
    depends = run("dpkg-deb", "--field", packages["deb"], "Depends")
    assert "libzydis" in depends and "papi" not in depends


def test_the_wheel(packages):
    output = without_checkout(f"""
        pip install {packages["whl"]}
        PYTHONDONTWRITEBYTECODE=1 ./use_python.sh
        diff <(env -u LC_ALL tallis stat -o /dev/null env | sort | grep -v ^_=) \\
             <(env -u LC_ALL env | sort | grep -v ^_=)
        diff <(tallis stat -o /dev/null -e task-clock grep SigIgn /proc/self/status) \\
             <(grep SigIgn /proc/self/status)
        pip uninstall --yes tallis""", HIDE_ZYDIS, PATH=make_environment("environment"))
    assert "Successfully uninstalled" in output
    assert list(Path("environment").rglob("*tallis*")) == []


def test_pip_in_the_checkout():
    from_folder, _, by_wheel = example("Python").splitlines()
    for number, line in enumerate([from_folder, by_wheel.replace("dist", f"{Path.cwd()}/dist")]):
        path = make_environment(f"environment-{number}")
        run_builder("bash", "-ec", with_settings(f"build-dir={BUILD}") + line, PATH=path, **OFFLINE)
        assert "site-packages" in run("python", "-c", "import tallis; print(tallis)", PATH=path)


def test_the_source_archive_has_all_that_is_committed():
    run_builder(sys.executable, "-B", "-c", "import sys, tallis_build; "
                "tallis_build.build_sdist(sys.argv[1], {'build-dir': sys.argv[2]})",
                Path.cwd(), BUILD, PYTHONPATH=SOURCE / "python/backend")
    [archive] = Path().glob("tallis-*.tar.gz")
    with tarfile.open(archive) as contents:
        names = {name.split("/", 1)[1] for name in contents.getnames()}
    assert names == {"PKG-INFO", *run_builder("git", "ls-files").splitlines()}
