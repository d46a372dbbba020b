"""Telling code from strings and comments, by parsing only the definitions that hold the hits."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from m1nd_runtime.languages.syntax import parse_tree
from m1nd_runtime.languages.syntax_context import SyntaxContext, is_never_a_member, place_of

Position = tuple[int, int]
"""A line, and a column in characters."""

_LEAST_SAVED = 0.25
"""The share of lines that an excerpt must save, since one that does not parse is wasted."""


class HitSyntax(NamedTuple):
    place: SyntaxContext = SyntaxContext.CODE
    is_never_a_member: bool = False


def syntax_at(
    language: str, text: str, word: str, positions: Sequence[Position], definitions: Iterable[tuple[int, int]]
) -> list[HitSyntax]:
    """Return the syntax around the word at each position. `definitions` holds first and last lines."""
    lines = text.split("\n")
    whole = range(1, len(lines) + 1)
    kept = _lines_kept(whole, sorted(line for line, _ in positions), definitions)
    if len(whole) - len(kept) >= _LEAST_SAVED * len(whole):
        syntaxes, has_error = _parse(language, lines, kept, word, positions)
        # A definition that shares a line with other code takes some of that along.
        if not has_error:
            return syntaxes
    return _parse(language, lines, whole, word, positions)[0]


def _lines_kept(whole: range, wanted: list[int], definitions: Iterable[tuple[int, int]]) -> list[int]:
    kept: list[int] = []
    position = whole.start
    for first, last in sorted(definitions, key=lambda span: (span[0], -span[1])):
        if position <= first < last and bisect_left(wanted, first) == bisect_left(wanted, last + 1):
            kept += range(position, min(first, whole.stop))
            position = last + 1
    return [*kept, *range(position, whole.stop)]


def _parse(
    language: str, lines: list[str], kept: Sequence[int], word: str, positions: Sequence[Position]
) -> tuple[list[HitSyntax], bool]:
    encoded = [lines[number - 1].encode() for number in kept]
    root = parse_tree(language, b"\n".join(encoded))
    lengths, size = [0, *accumulate(map(len, encoded))], len(word.encode())
    syntaxes = []
    for line, column in positions:
        row = bisect_left(kept, line)
        before = column if lines[line - 1].isascii() else len(lines[line - 1][:column].encode())
        start = lengths[row] + row + before
        span = (root, start, start + size)
        syntaxes.append(HitSyntax(place_of(*span), is_never_a_member(language, *span)))
    return syntaxes, root.has_error
