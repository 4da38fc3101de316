import os
import re
import sys
from pathlib import Path

from conftest import BUILD, PACKAGES, SOURCE, python, run, write


def test_the_pages_examples_run_in_order():
    tools = f"{BUILD}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    examples = re.findall(r"```(\w+)\n(.*?)```", (SOURCE / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) >= 7
    for language, text in examples:
        if language == "sh":
            run("bash", "-ec", text, PATH=tools, PYTHONHASHSEED="0")
        elif name := re.match(r"# (\w+\.py)\n", text):
            write(name[1], text)
        else:
            python(text)
    assert "test_parsing_is_no_dearer" in Path("tallis-baselines.json").read_text()


def test_a_users_type_checker_sees_the_types():
    write("user.py", """
        import tallis

        with tallis.Counters("loads", scope="everything") as counters:
            reveal_type(counters.read()[0].coverage)

        @tallis.Region("work")
        @counters
        def work(size: int) -> str:
            return ""

        work("big")""")
    output = run(sys.executable, "-m", "mypy", "--strict", "--cache-dir", BUILD / "mypy-user",
                 "user.py", status=1, PYTHONPATH=PACKAGES)
    assert re.findall(r"^user.py:(\d+): error", output, re.M) == ["4", "12"]
    assert re.search(r'Revealed type is "(builtins\.)?float"', output)
