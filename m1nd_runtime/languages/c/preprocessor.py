"""What the preprocessor would take out of the grammar's way, blanked so that every byte keeps its place.

No macro is expanded and no condition is evaluated. All branches of an `#if` are kept where each is whole
by itself, and otherwise only the first.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from m1nd_runtime.languages.c.decorations import BLANK, Span, drop_decorations, simplify_macro_syntax

_COMMENT = rb"//(?:[^\n\\]+|\\\r?\n?)*+|/\*.*?(?:\*/|\Z)"
_QUOTED = rb""""(?:[^"\\\n]+|\\\r?.)*+"|'(?:[^'\\\n]|\\.){1,10}'"""
_RAW = rb""""(?<=R")(?P<fence>[^(\s"]{0,16})\(.*?(?:\)(?P=fence)"|\Z)"""
_DIRECTIVE = rb"#[ \t]*(?P<verb>\w*)(?:[^\n\\/\"]+|\\\r?\n|%s|%s|[^\n])*+" % (_COMMENT, _QUOTED)
_PIECE = re.compile(b"|".join((_COMMENT, _RAW, _QUOTED, _DIRECTIVE)), re.DOTALL)
_NO_CODE = re.compile(b"|".join((_COMMENT, _QUOTED)), re.DOTALL)
_NEVER = re.compile(rb"#[ \t]*if[ \t]+0[ \t\r]*(?:/[/*]|\n)")
_MAX_CONDITIONS = 50


class Directive(NamedTuple):
    verb: bytes
    start: int
    end: int


class Prepared(NamedTuple):
    code: bytes
    directives: list[Directive]
    macros: list[Span]
    """Uses of macros were blanked at these places."""


def prepare(source: bytes) -> bytes:
    return preprocess(source).code


@lru_cache(maxsize=1)
def preprocess(source: bytes) -> Prepared:
    code, directives = bytearray(source.replace(b"\f", b" ")), []
    for piece in _PIECE.finditer(source):
        start, end = piece.span()
        text = piece[0]
        # A character is kept whole, lest a prefix before it become a name.
        kept = b'""' if text[0] == ord('"') else b"'c'" if text[0] == ord("'") and text[1:2] else b""
        if b"\n" in text[: len(kept)]:
            kept = b""
        code[start:end] = kept[: len(text)] + text[len(kept) :].translate(BLANK)
        if piece["fence"] is not None:
            code[start - 1] = ord(" ")
        elif piece["verb"] is not None:
            directives.append(Directive(piece["verb"], start, end))
    is_dead = bytearray(len(source))
    for start, end in _choose_branches(source, code, directives):
        is_dead[start:end] = b"\1" * (end - start)
    macros = sorted(drop_decorations(code) + simplify_macro_syntax(code))
    alive = [each for each in directives if not is_dead[each.start]]
    return Prepared(bytes(code), alive, macros)


def only_code(text: bytes) -> bytes:
    return _NO_CODE.sub(lambda found: found[0].translate(BLANK), text)


def _choose_branches(source: bytes, code: bytearray, directives: list[Directive]) -> list[Span]:
    """Returns the ranges under `#if 0`."""
    dead = []
    conditions: list[list[int]] = []
    for verb, start, _ in directives:
        if verb.startswith(b"if"):
            conditions.append([start])
        elif conditions and verb.startswith((b"el", b"endif")):
            conditions[-1].append(start)
            if verb != b"endif":
                continue
            starts = conditions.pop()
            branches = list(pairwise(starts))
            dropped = []
            is_shallow = len(conditions) < _MAX_CONDITIONS
            if is_shallow and _NEVER.match(source, starts[0]):
                dead.append(branches.pop(0))
                dropped.append(dead[-1])
            is_choice = len(branches) > 1 and is_shallow
            if is_choice and not all(_is_whole(code[first:last]) for first, last in branches):
                dropped += branches[1:]
            for first, last in dropped:
                code[first:last] = code[first:last].translate(BLANK)
    return dead


def _is_whole(branch: bytearray) -> bool:
    is_balanced = branch.count(b"{") == branch.count(b"}") and branch.count(b"(") == branch.count(b")")
    return is_balanced and branch.rstrip()[-1:] in b";},:" and not branch.lstrip().startswith(b"else")
