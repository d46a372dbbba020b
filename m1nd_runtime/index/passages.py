"""Cutting a file into the pieces that ranking compares: one for each definition, and runs of other lines."""

from collections.abc import Callable
from functools import partial
from itertools import filterfalse, groupby
from typing import Any, NamedTuple

from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.facts import FILE_SYMBOL, Definition, Symbol, SymbolKind, symbol_of

_VARIABLE = SymbolKind.VARIABLE.value
_CHUNK_LINES = 40
_COMMENT_STARTS = ("#", "//", "/*", "*")


class Passage(NamedTuple):
    kind: str
    qualified: str
    line_start: int
    line_end: int
    terms: str


class SymbolRow(NamedTuple):
    kind: str
    qualified: str
    line_start: int
    line_end: int
    signature: str
    summary: str


# These are several times quicker than the constructors, which are Python code.
_passage: Callable[[tuple[Any, ...]], Passage] = partial(tuple.__new__, Passage)
_row: Callable[[tuple[Any, ...]], SymbolRow] = partial(tuple.__new__, SymbolRow)


def merge_definitions(definitions: list[Definition]) -> list[SymbolRow]:
    """Return one row for each symbol, in source order."""
    rows: dict[Symbol, SymbolRow] = {}
    previous = FILE_SYMBOL
    for scope, start, end, signature, summary in definitions:
        symbol = symbol_of(scope)
        row = _row((*symbol, start, end, signature, summary))
        if earlier := rows.get(symbol):
            # Overloads follow each other and share a range. Of two that lie apart, the longer is shown.
            if f"{previous.qualified}.".startswith(f"{symbol.qualified}."):
                row = row._replace(line_start=earlier.line_start, summary=earlier.summary or summary)
            elif end - start <= earlier.line_end - earlier.line_start:
                row = earlier
        rows[symbol] = row
        previous = symbol
    return list(rows.values())


def is_field(symbol: Symbol | SymbolRow) -> bool:
    """Return whether the symbol is a field, whose words count as those of its type."""
    return symbol.kind == _VARIABLE and "." in symbol.qualified


def cut_passages(lines: list[str], definitions: list[Definition], symbols: list[SymbolRow]) -> list[Passage]:
    passages: list[Passage] = []
    owned: dict[tuple[str, str], list[str]] = {}
    position = 0
    for owner, run in groupby(_owners(lines, definitions)):
        start, position = position, position + len(list(run))
        if owner is not FILE_SYMBOL:
            owned.setdefault(owner, []).extend(lines[start:position])
            continue
        for first in range(start, position, _CHUNK_LINES):
            last = min(first + _CHUNK_LINES, position)
            text = "\n".join(lines[first:last])
            if text.strip() and (terms := terms_of(text)):
                passages.append(_passage((*FILE_SYMBOL, first + 1, last, terms)))
    for row in filterfalse(is_field, symbols):
        passages.append(_passage((*row[:4], terms_of("\n".join(owned.get(row[:2]) or [row.signature])))))
    return passages


def _owners(lines: list[str], definitions: list[Definition]) -> list[Symbol]:
    """Return for each line the innermost definition that holds it, or that it is a comment above."""
    owners = [FILE_SYMBOL] * len(lines)
    # Outer definitions come first.
    for scope, first, last, _, _ in definitions:
        if not is_field(symbol := symbol_of(scope)):
            start, end = first - 1, min(last, len(lines))
            while start > 0 and lines[start - 1].lstrip().startswith(_COMMENT_STARTS):
                start -= 1
            owners[start:end] = [symbol] * (end - start)
    return owners
