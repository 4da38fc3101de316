"""The manual's pages, and their code blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).parents[2]
PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").rglob("*.md"))]
FENCE = re.compile(r"^( *)(```+|~~~+)([^\n]*)\n(.*?)^\1\2\n", re.DOTALL | re.MULTILINE)


@dataclass
class Block:
    page: Path
    line: int
    kind: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks_in(page):
    text = page.read_text()
    return [Block(page, text.count("\n", 0, found.start()) + 1, found[3].strip(), found[4])
            for found in FENCE.finditer(text)]


def prose_of(page):
    return FENCE.sub("", page.read_text())
