"""reStructuredText, with Sphinx's roles and directives.

Read line by line: docutils knows none of Sphinx's markup, and Sphinx runs the project's conf.py.
"""

import re

from m1nd_runtime.documents.outline import (
    DOTTED,
    NOT_CODE,
    Heading,
    Outline,
    Reference,
    ReferenceStyle,
    blank,
)

_ADORNMENT = re.compile(r"""([=\-~^"'`#*+:._])\1+""")
_MARGIN = r"\s*(?:(?:[-*+]|[\d#]+\.) +)?"
"""An indent, and the mark of a list's item."""
_DIRECTIVE = re.compile(rf"{_MARGIN}\.\. +(?:\w+:)?([\w-]+) ?::(?: +(.*))?")
_COMMENT = re.compile(r"\s*\.\. +[^\s_\[|].*")
_MARKUP = re.compile(
    r"``(.{1,300}?)``(?!`)|:([\w:]{1,20}):`([^`]{1,300})`|`[^`<]{0,200}<([^`<>]{1,300})>`_", re.S
)
_SIGNATURE = re.compile(rf"(?:async )?({DOTTED})")
_CALLABLE_ROLES = frozenset("func meth class exc deco struct".split())
_ROLES = _CALLABLE_ROLES | set("attr data const obj mod any member var type".split())
_CLASSES = frozenset({"class", "exception"})
_CALLABLES = _CLASSES | set("function method classmethod staticmethod decorator".split())
_OBJECTS = _CALLABLES | {"attribute", "data", "property"}
_CODE = frozenset("code code-block sourcecode doctest testcode ipython".split())
_LEFT_OUT = frozenset("versionchanged versionremoved deprecated raw toctree math testoutput".split())
"""These directives are skipped. The first three describe earlier versions."""


def add_role(outline: Outline, role: str, content: str, line: int, within: tuple[str, ...]) -> None:
    role = role.rpartition(":")[2]
    target = content.removesuffix(">").rpartition("<")[2].strip().lstrip("~")
    if role in ("download", "source"):
        outline.add_link(target, line)
    elif role in ("file", "code") or (role in _ROLES and target.startswith("!")):
        outline.add_span(target.lstrip("!"), line)
    elif role in _ROLES and (found := re.match(rf"\.?{DOTTED}", target.replace("::", "."))):
        outline.references.append(
            Reference(found[0], line, ReferenceStyle.ROLE, role in _CALLABLE_ROLES, within)
        )


def read_rest(text: str, outline: Outline) -> None:
    _Reader(text, outline).read()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _margin(line: str) -> int:
    found = re.match(_MARGIN, line)
    return found.end() if found else 0


class _Reader:
    def __init__(self, text: str, outline: Outline) -> None:
        self._lines = [line.rstrip() for line in text.expandtabs().split("\n")]
        self._outline = outline
        self._styles: list[tuple[str, bool]] = []
        self._module = ""
        self._classes: list[tuple[int, str]] = []
        """The class directives that are open, with their indents."""

    def read(self) -> None:
        at = 0
        while at < len(self._lines):
            line = self._lines[at]
            while line and self._classes and _indent(line) <= self._classes[-1][0]:
                self._classes.pop()
            if not line or (_ADORNMENT.fullmatch(line) and line != "::"):
                at += 1
            elif directive := _DIRECTIVE.fullmatch(line):
                at = self._directive(directive[1], directive[2] or "", at)
            elif _COMMENT.fullmatch(line):
                at = self._block_end(at, _indent(line))
            else:
                at = self._heading(at) or self._paragraph(at)

    def _within(self) -> tuple[str, ...]:
        return tuple(filter(None, [*(name for _, name in reversed(self._classes)), self._module]))

    def _block_end(self, at: int, indent: int) -> int:
        lines = self._lines
        for end in range(at + 1, len(lines)):
            if lines[end] and not lines[end][: indent + 1].isspace():
                return end
        return len(lines)

    def _take_code(self, start: int, end: int) -> int:
        self._outline.examples += enumerate(self._lines[start:end], start + 1)
        return end

    def _heading(self, at: int) -> int | None:
        title, under = self._lines[at], "".join(self._lines[at + 1 : at + 2])
        if not _ADORNMENT.fullmatch(under) or len(under) < min(4, len(title)):
            return None
        is_overlined = at > 0 and self._lines[at - 1] == under
        if (style := (under[0], is_overlined)) not in self._styles:
            self._styles.append(style)
        plain = re.sub(r":[\w:]{1,20}:`~?|[`*]", "", title)
        self._outline.headings.append(Heading(plain, self._styles.index(style) + 1, at + 1 - is_overlined))
        self._inline(title, at + 1)
        return at + 2

    def _paragraph(self, at: int) -> int:
        end = at + 1
        while end < len(self._lines) and self._lines[end] and not _DIRECTIVE.fullmatch(self._lines[end]):
            end += 1
        if self._lines[at].lstrip().startswith(".. _"):
            return at + 1
        if self._lines[at].lstrip().startswith(">>>"):
            return self._take_code(at, end)
        self._inline("\n".join(self._lines[at:end]), at + 1)
        last = self._lines[end - 1]
        if last.endswith("::"):
            return self._take_code(end, self._block_end(end - 1, _margin(last)))
        return end

    def _inline(self, text: str, line: int) -> None:
        if self._outline.may_skip(text):
            return
        self._outline.add_unmarked(_MARKUP.sub(blank, text), line)
        position = 0
        for found in _MARKUP.finditer(text):
            line, position = line + text.count("\n", position, found.start()), found.start()
            if found[1]:
                self._outline.add_span(found[1], line, within=self._within())
            elif found[2]:
                add_role(self._outline, found[2], found[3], line, self._within())
            else:
                self._outline.add_link(found[4], line)

    def _directive(self, name: str, argument: str, at: int) -> int:
        indent = _margin(self._lines[at])
        if name in _LEFT_OUT or (name in _CODE and argument.lower() in NOT_CODE):
            return self._block_end(at, indent)
        if name in _CODE:
            return self._take_code(at + 1, self._block_end(at, indent))
        if name in ("module", "currentmodule", "automodule"):
            self._module = "" if argument == "None" else argument
            if name != "currentmodule" and argument:
                style = ReferenceStyle.AUTODOC if name == "automodule" else ReferenceStyle.DESCRIPTION
                self._outline.references.append(Reference(argument, at + 1, style))
        elif name in ("literalinclude", "include"):
            self._outline.add_link(argument, at + 1)
        elif name.removeprefix("auto") in _OBJECTS:
            self._describe(name, argument, at)
        else:
            self._inline(argument, at + 1)
        return at + 1

    def _describe(self, directive: str, argument: str, at: int) -> None:
        if not (found := _SIGNATURE.match(argument.replace("::", "."))):
            return
        kind, name, within = directive.removeprefix("auto"), found[1], self._within()
        style = ReferenceStyle.DESCRIPTION if kind == directive else ReferenceStyle.AUTODOC
        self._outline.references.append(Reference(name, at + 1, style, kind in _CALLABLES, within))
        if kind in _CLASSES:
            whole = (
                f"{within[0]}.{name}"
                if within and not name.startswith(f"{within[0].partition('.')[0]}.")
                else name
            )
            self._classes.append((_margin(self._lines[at]), whole))
