"""TOML, a statement at a time.

tomlkit writes the values. It is not handed the whole file, because it counts the comments above a table
as a part of the table before, and would delete them with it.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from m1nd_cli.hosts.formats.tree import KeyPath, Tree, UnusableConfig

_KEY = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^="'])+""")


class _Statement(NamedTuple):
    start: int
    end: int
    table: KeyPath
    key: KeyPath
    """The key is empty for a table's header."""

    def is_under(self, path: KeyPath) -> bool:
        return (*self.table, *self.key)[: len(path)] == path

    def holds(self, path: KeyPath) -> bool:
        return bool(self.key) and path[: len(self.table) + len(self.key)] == (*self.table, *self.key)


@dataclass(frozen=True)
class Toml:
    name: str = "TOML"

    def parse(self, text: str) -> Tree:
        try:
            return tomllib.loads(text)
        except ValueError as error:
            reason, _, place = str(error).partition(" (at ")
            line = re.match(r"line (\d+)", place)
            raise UnusableConfig(
                reason[0].lower() + reason[1:], int(line[1]) if line else text.count("\n")
            ) from error

    def insert(self, text: str, path: KeyPath, value: Any) -> Iterator[str]:
        if isinstance(value, dict) and len(path) <= 2:
            yield text + ("\n" if text else "") + render(value, path)
        statements = _statements(text)
        for each in reversed(statements):
            if each.is_under(path[:-1]) and len(each.table) < len(path):
                line = f"{_dotted(path[len(each.table) :])} = {_inline(value).as_string()}\n"
                yield text[: each.end] + line + text[each.end :]
                break
        yield from _edit_inside(text, statements, path, value)
        if not isinstance(value, dict):
            yield text + "\n" + render({str(path[-1]): value}, path[:-1])

    def replace(self, text: str, path: KeyPath, value: Any) -> Iterator[str]:
        yield from _edit_inside(text, _statements(text), path, value)
        for without in self.drop(text, path):
            yield from self.insert(without, path, value)

    def drop(self, text: str, path: KeyPath) -> Iterator[str]:
        statements = _statements(text)
        edited = text
        for each in reversed([each for each in statements if each.is_under(path)]):
            head = edited[: each.start]
            has_spacer = not each.key and (head == "\n" or head.endswith("\n\n"))
            edited = (head[:-1] if has_spacer else head) + edited[each.end :]
        yield edited
        yield from _edit_inside(text, statements, path, None)


def render(table: Tree, path: KeyPath = ()) -> str:
    plain = [
        f"{_dotted((key,))} = {_inline(item).as_string()}\n"
        for key, item in table.items()
        if not isinstance(item, dict)
    ]
    own = [f"[{_dotted(path)}]\n" + "".join(plain)] if plain or not table else []
    nested = [render(item, (*path, key)) for key, item in table.items() if isinstance(item, dict)]
    return "\n".join(own + nested)


def _edit_inside(text: str, statements: list[_Statement], path: KeyPath, value: Any) -> Iterator[str]:
    """Set, or for None delete, a value that one statement holds, perhaps deep in an inline table."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    for each in statements:
        if each.holds(path):
            with suppress(TOMLKitError, TypeError, KeyError):
                document = tomlkit.parse(text[each.start : each.end])
                parent: Any = document
                for key in path[len(each.table) : -1]:
                    parent = parent[key]
                if value is None:
                    del parent[path[-1]]
                else:
                    parent[path[-1]] = _inline(value)
                yield text[: each.start] + document.as_string() + text[each.end :]


def _inline(value: Any) -> Any:
    import tomlkit

    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table


def _dotted(path: KeyPath) -> str:
    import tomlkit

    return ".".join(tomlkit.key(str(key)).as_string() for key in path)


def _statements(text: str) -> list[_Statement]:
    """In a valid file, a statement ends at the first line end up to which it parses by itself."""
    found: list[_Statement] = []
    table: KeyPath = ()
    start = 0
    for line_end in re.finditer("\n", text):
        piece = text[start : line_end.end()]
        try:
            parsed = tomllib.loads(piece)
        except ValueError:
            continue
        if piece.lstrip().startswith("["):
            table = _only_path(parsed)
            found.append(_Statement(start, line_end.end(), table, ()))
        elif parsed and (key := _KEY.match(piece)):
            found.append(_Statement(start, line_end.end(), table, _only_path(tomllib.loads(f"{key[0]}= 0"))))
        start = line_end.end()
    return found


def _only_path(tree: Any) -> KeyPath:
    path = []
    while isinstance(tree, dict) and tree:
        [(key, tree)] = tree.items()
        path.append(key)
    return tuple(path)
