"""The cells of a Jupyter notebook, each line of source at the line of the file that holds it."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from m1nd_runtime.workspace.text import split_lines

NOTEBOOK = "notebook"
"""This takes the place of a language for a notebook."""

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')


class Cell(NamedTuple):
    kind: str
    lines: list[tuple[int, str]]


class _Object(list[tuple[str, object]]):
    """A JSON object that keeps repeated keys, so that its strings pair off with those in the text."""


def read_cells(content: str) -> list[Cell] | None:
    """Return the cells, or None if the text is not a notebook of format 4."""
    try:
        whole = json.loads(content, object_pairs_hook=_Object)
        strings = list(_strings(whole, ()))
    except (ValueError, RecursionError):
        return None
    if not (isinstance(whole, _Object) and isinstance(dict(whole).get("cells"), list)):
        return None
    kinds: dict[object, str] = {}
    sources: dict[object, list[tuple[int, str]]] = {}
    line, position = 1, 0
    for (place, text), found in zip(strings, _STRING.finditer(content), strict=True):
        line, position = line + content.count("\n", position, found.start()), found.start()
        if place[:1] == ("cells",) and place[2:] == ("cell_type",):
            kinds[place[1]] = text
        elif place[:1] == ("cells",) and place[2:3] == ("source",):
            # An escape can spell half of a surrogate pair, which cannot be stored.
            lines = split_lines(text.encode(errors="replace").decode().replace("\r", ""))
            sources.setdefault(place[1], []).extend((line, each) for each in lines)
    return [Cell(kinds.get(number, "raw"), lines) for number, lines in sources.items()]


def unescaped(content: str) -> str:
    """Return the file with its source lines unescaped. A damaged notebook is returned as it is."""
    lines = content.split("\n")
    for number, text in _by_line(read_cells(content) or []).items():
        lines[number - 1] = text
    return "\n".join(lines)


def sources_only(content: str) -> str | None:
    """Blank all but the source lines, since the images and data in outputs would swamp the words."""
    cells = read_cells(content)
    if cells is None:
        return None
    sources = _by_line(cells)
    return "".join(f"{sources.get(number, '')}\n" for number in range(1, len(split_lines(content)) + 1))


def _by_line(cells: list[Cell]) -> dict[int, str]:
    found: dict[int, list[str]] = {}
    for cell in cells:
        for number, text in cell.lines:
            found.setdefault(number, []).append(text)
    return {number: " ".join(texts) for number, texts in found.items()}


def _strings(value: object, place: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, _Object):
        for key, item in value:
            yield (), key
            yield from _strings(item, (*place, key))
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from _strings(item, (*place, number))
