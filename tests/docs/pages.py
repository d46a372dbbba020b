"""The README and the manual, taken apart."""

import re
from typing import NamedTuple

from tests.support import CHECKOUT

PAGES = ["README.md", *sorted(f"docs/{file.name}" for file in (CHECKOUT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"(?ms)^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```$")


class Block(NamedTuple):
    language: str
    text: str
    is_run: bool


class Step(NamedTuple):
    command: str
    shown: str


def read(page):
    return (CHECKOUT / page).read_text(encoding="utf-8")


def prose(page):
    return _BLOCK.sub("", read(page))


def blocks(page):
    return [Block(language, text, not excuse) for excuse, language, text in _BLOCK.findall(read(page))]


def steps(block):
    """In an `sh` block an indented line goes on with the command above it."""
    if block.language == "console":
        return [Step(*each.partition("\n")[::2]) for each in re.split(r"(?m)^\$ ", block.text)[1:]]
    commands = re.split(r"\n(?=\S)", block.text.strip()) if block.language == "sh" else []
    return [Step(each.replace("\\\n", ""), "") for each in commands if not each.startswith("#")]
