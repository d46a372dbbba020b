"""What a reader learns from a document's text alone: its sections, and what looks like a name of code."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from m1nd_runtime.wire import clip

NOT_CODE = frozenset(
    "text txt none console doscon bash sh shell shell-session diff output http mermaid".split()
)
"""The languages of code blocks whose words are no names of the project's."""
_TITLE_CHARS = 120
_NAME = r"(?:[^\W\d]|\$)[\w$]*"
DOTTED = rf"{_NAME}(?:\.{_NAME})*"
_KEYWORD = r"new |await |@|(?:async )?def |class |function "
_SYMBOL = re.compile(rf"(?:{_KEYWORD})?(?P<name>\.?{DOTTED})(?:<[^()]*>)?(?P<call>!?\(.*\))?", re.DOTALL)
_PATH = re.compile(r"(?P<path>(?:[\w.@+-]+/)*[\w.@+-]*\w\.[A-Za-z]\w{0,9})(?::\d+(?:[-:]\d+)?|::[\w:.]+)?")
_TYPED = re.compile(rf"({_NAME})\??: \S.*")
_UNLIKE_A_WORD = re.compile(
    r"_|\(\)|(?<![\w/.-])(?:[a-z]{2,40}(?:\.[A-Z][a-z]{1,40})?|(?:[A-Z][a-z]{1,40}){2})[A-Z][a-z]"
)
"""`open_till`, `total()`, `useCart`, `shop.CartState` and `CartLineItem`. Brands have two humps."""
_COMPOUND_WORD = re.compile(r"(?<![\w./-])(?=\w*[a-z][A-Z_])\w++(?![./-]\w)")
_STATEMENT = re.compile(r"`\w+ ")
_LONGEST = 300


class ReferenceStyle(StrEnum):
    """The markup with which a document names something."""

    DESCRIPTION = "description"
    """A directive that documents it, written by hand."""
    AUTODOC = "autodoc"
    """A directive that is filled in from the code."""
    ROLE = "role"
    IMPORT = "import"
    CODE_SPAN = "code_span"
    EXAMPLE = "example"
    PROSE = "prose"
    LINK = "link"
    PATH = "path"


class Reference(NamedTuple):
    name: str
    line: int
    style: ReferenceStyle
    is_callable: bool = False
    """It is written as a call, or marked as a function or class."""
    within: tuple[str, ...] = ()
    """What the document's own directives may put before the name, innermost first."""


class Heading(NamedTuple):
    title: str
    level: int
    line: int


class Section(NamedTuple):
    anchor: str
    title: str
    level: int
    line_start: int
    line_end: int
    """A section ends before the next heading of any level."""
    references: tuple[Reference, ...]


@dataclass
class Outline:
    headings: list[Heading] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    examples: list[tuple[int, str]] = field(default_factory=list)
    """The lines of code blocks."""
    name_filter: re.Pattern[str] | None = None
    """If given, a reader need only find the references that hold a match."""

    def may_skip(self, prose: str) -> bool:
        """A span of several words may be a statement, which gives a meaning to the examples' names."""
        return self.name_filter is not None and not (
            self.name_filter.search(prose) or _STATEMENT.search(prose)
        )

    def add_span(
        self,
        text: str,
        line: int,
        style: ReferenceStyle = ReferenceStyle.CODE_SPAN,
        within: tuple[str, ...] = (),
    ) -> None:
        """`cart.py` may be a file or an attribute, so it is kept as both."""
        text = text.strip()
        if text.count(".") > 1:
            text = text.strip("'\"")
        if len(text) > _LONGEST:
            return
        if typed := _TYPED.fullmatch(text):
            text = typed[1]
        if path := _PATH.fullmatch(text):
            self.references.append(Reference(path["path"], line, ReferenceStyle.PATH))
        if symbol := _SYMBOL.fullmatch(re.sub(r"(?<=\w)(?:::|#|->)(?=\w)", ".", text)):
            is_callable = bool(symbol["call"]) or text.startswith("@")
            self.references.append(Reference(symbol["name"], line, style, is_callable, within))
        if (
            style == ReferenceStyle.CODE_SPAN
            and ("(" in text or "[" in text)
            and (not symbol or text.count("(") > 1)
        ):
            self.examples.append((line, text.replace("\n", " ")))

    def add_link(self, target: str, line: int) -> None:
        from urllib.parse import unquote

        path = unquote(re.split(r"[#?]", target.strip())[0])
        if path and len(path) <= _LONGEST and not re.match(r"[A-Za-z][\w+.-]*:|//", path):
            self.references.append(Reference(path, line, ReferenceStyle.LINK))

    def add_prose(self, text: str, line: int) -> None:
        """Where there is no markup, only what no ordinary word looks like is taken."""
        for word in text.split():
            word = word.lstrip("([\"'`“‘").rstrip(".,;:!?]\"'`”’")
            word = re.sub(r"<.*", "", word)
            word = re.sub(r"\(.*", "()", word) if "(" in word else word.rstrip(")")
            if re.search(r"\w[_./]\w|[a-z][A-Z]|\(\)", word):
                self.add_span(word, line, ReferenceStyle.PROSE)

    def add_unmarked(self, text: str, line: int) -> None:
        """Where the author could have used markup, a word like `WebSocket` may be only a word."""
        if " " not in text or _UNLIKE_A_WORD.search(text):
            for number, each in enumerate(text.split("\n"), line):
                words = each.split()
                kept = [word for word in words if len(words) == 1 or _UNLIKE_A_WORD.search(word)]
                self.add_prose(" ".join(kept), number)

    def add_label(self, text: str, line: int) -> None:
        """A heading, or the text of a link. There a name usually stands without markup."""
        self.add_prose(" ".join(_COMPOUND_WORD.findall(text)), line)


def blank(found: re.Match[str]) -> str:
    return " " + "\n" * found[0].count("\n")


def cut_sections(
    headings: Iterable[Heading], references: Iterable[Reference], lines: int
) -> tuple[Section, ...]:
    starts = sorted(headings, key=lambda each: each.line)
    ordered = sorted(set(references), key=lambda each: (each.line, each))
    if not starts or (ordered and ordered[0].line < starts[0].line):
        starts.insert(0, Heading("", 0, 1))
    first_lines = [each.line for each in starts]
    held: list[list[Reference]] = [[] for _ in starts]
    for reference in ordered:
        held[max(0, bisect_right(first_lines, reference.line) - 1)].append(reference)
    sections, taken = [], dict[str, int]()
    for (title, level, line), end, own in zip(starts, [*first_lines[1:], lines + 1], held, strict=True):
        title = clip(unicodedata.normalize("NFC", " ".join(title.split())), _TITLE_CHARS)
        anchor = stem = re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) or "top"
        while anchor in taken:
            taken[stem] += 1
            anchor = f"{stem}-{taken[stem]}"
        taken[anchor] = 0
        sections.append(Section(anchor, title, level, line, max(line, end - 1), tuple(own)))
    return tuple(sections)
