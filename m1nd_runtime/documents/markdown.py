"""Markdown, with the roles of MyST and the directives of mkdocstrings; and what is built on it."""

import re
from functools import cache
from typing import TYPE_CHECKING

from m1nd_runtime.documents.outline import (
    DOTTED,
    NOT_CODE,
    Heading,
    Outline,
    Reference,
    ReferenceStyle,
    blank,
)
from m1nd_runtime.documents.rst import add_role, read_rest
from m1nd_runtime.index.notebooks import read_cells

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:.*\n){0,200}?---[ \t]*\n")
_SPAN = re.compile(r"(?:\{([\w:]{1,20})\})?(?<!`)(`{1,3})(?!`)(.{1,300}?)(?<!`)\2(?!`)", re.DOTALL)
_LINK = re.compile(r"""\]\((?:<([^<>\n]{1,300})>|([^()\s]{1,300}))|\bhref=["']([^"'\n]{1,300})""")
_LINK_TEXT = re.compile(r"\[(\w{1,100})\]\((?![A-Za-z]{2,10}:)")
"""A link's text counts if it leads to a page of the project. With a full address it names another project."""
_CROSS_REFERENCE = re.compile(rf"\]\[({DOTTED}\.\w+)\]")
"""This matches `[the cart][shop.Cart]`, which mkdocstrings makes a link."""
_NOT_PROSE = re.compile(r"\]\([^()]{0,300}\)|\]\[[^\[\]]{0,300}\]|<[^<>]{0,300}>|\*|^::: .*")
_TAGGED = re.compile(r"<code>([^<\n]{1,300})</code>")
_AUTODOC = re.compile(rf"(?m)^::: ({DOTTED}\.\w+)$")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Its inline tokens have no line numbers, and take most of its time.
    return MarkdownIt("commonmark").disable("inline")


def read_markdown(text: str, outline: Outline) -> None:
    notes: dict[str, dict[str, dict[str, list[int]]]] = {}
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text).replace("\r", " ")
    level = 0
    for token in _parser().parse(text, notes):
        line = token.map[0] + 1 if token.map else 0
        if token.type == "heading_open":
            level = int(token.tag[1])
        elif token.type in ("inline", "html_block"):
            if level:
                title = re.sub(r"\]\([^()]*\)|\{#[^{}]*\}|<[^<>]*>|[`*\[]", "", token.content[:500])
                outline.headings.append(Heading(title, level, line))
                outline.add_label(_NOT_PROSE.sub(blank, _SPAN.sub(blank, token.content[:500])), line)
            level = 0
            if not token.content.startswith("<!--"):
                _inline(token.content, line, outline)
        elif token.type in ("fence", "code_block"):
            _block(token.info.strip(), token.content, line + (token.type == "fence"), outline)
    for each in notes.get("references", {}).values():
        outline.add_link(str(each["href"]), each["map"][0] + 1)


def _block(info: str, content: str, line: int, outline: Outline) -> None:
    if info == "{eval-rst}":
        read_rest("\n" * (line - 1) + content, outline)
    elif info.startswith("{") and not info.startswith(("{code", "{.")):
        _inline(content, line, outline)
    elif info.partition(" ")[0].lower() not in NOT_CODE:
        outline.examples += enumerate(content.split("\n")[:-1], line)


def _inline(text: str, first: int, outline: Outline) -> None:
    outline.add_unmarked(_NOT_PROSE.sub(blank, _SPAN.sub(blank, text)), first)
    for pattern in (_SPAN, _LINK, _LINK_TEXT, _TAGGED, _CROSS_REFERENCE, _AUTODOC):
        line, position = first, 0
        for found in pattern.finditer(text):
            line, position = line + text.count("\n", position, found.start()), found.start()
            if pattern is _LINK:
                outline.add_link(found[1] or found[2] or found[3], line)
            elif pattern is _LINK_TEXT:
                outline.add_label(found[1], line)
            elif pattern is _AUTODOC:
                outline.references.append(Reference(found[1], line, ReferenceStyle.AUTODOC, True))
            elif pattern in (_TAGGED, _CROSS_REFERENCE):
                outline.add_span(found[1], line)
            elif found[1]:
                add_role(outline, found[1], found[3], line, ())
            else:
                outline.add_span(found[3], line)


def read_notebook(text: str, outline: Outline) -> None:
    for kind, lines in read_cells(text) or ():
        if kind == "code":
            outline.examples += lines
        elif kind == "markdown" and lines:
            own = Outline()
            read_markdown("".join(f"{line}\n" for _, line in lines), own)
            places = [0, *(number for number, _ in lines)]
            outline.headings += [each._replace(line=places[each.line]) for each in own.headings]
            outline.references += [each._replace(line=places[each.line]) for each in own.references]
            outline.examples += [(places[number], line) for number, line in own.examples]


def read_converted(text: str, outline: Outline) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("#"):
            marks, _, title = line.partition(" ")
            outline.headings.append(Heading(title, len(marks), number))
        outline.add_prose(line, number)
