"""Setting and deleting values by path, in any syntax. No edit is returned unless it parses as intended."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

Key = str | int
KeyPath = tuple[Key, ...]
Tree = dict[str, Any]


class UnusableConfig(Exception):
    """The text cannot be read, or cannot be edited without harm."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)
        self.line = line


class Syntax(Protocol):
    """Each edit gives the ways in which it might be written, the neatest first."""

    @property
    def name(self) -> str: ...
    def parse(self, text: str) -> Tree: ...
    def insert(self, text: str, path: KeyPath, value: Any) -> Iterable[str]: ...
    def replace(self, text: str, path: KeyPath, value: Any) -> Iterable[str]: ...
    def drop(self, text: str, path: KeyPath) -> Iterable[str]: ...


def lookup(tree: Any, path: KeyPath) -> Any:
    """The value at `path`, or None."""
    for key in path:
        if not _holds(tree, key):
            return None
        tree = tree[key]
    return tree


def assign(syntax: Syntax, text: str, path: KeyPath, value: Any) -> str:
    """Objects are compared key by key, so what is already right keeps its spelling and its comments."""
    tree = syntax.parse(text)
    for depth in range(1, len(path) + 1):
        here, parent = path[:depth], lookup(tree, path[: depth - 1])
        nested = nest(path[depth:], value)
        if not _holds(parent, here[-1]):
            return _checked(syntax, text, here, syntax.insert(text, here, nested), _with(tree, here, nested))
        found = parent[here[-1]]
        if depth == len(path) or found is None:
            break
        if type(found) is not type(nested):
            kind = "a list" if isinstance(nested, list) else "an object"
            raise UnusableConfig(f"{_dotted(here)} is not {kind}", _line_of(text, here))
    if _canonical(found) == _canonical(nested):
        return text
    if isinstance(found, dict) and isinstance(nested, dict):
        for key, item in nested.items():
            text = assign(syntax, text, (*here, key), item)
        for key in [key for key in found if key not in nested]:
            text = delete(syntax, text, (*here, key))
        return text
    return _checked(syntax, text, here, syntax.replace(text, here, nested), _with(tree, here, nested))


def delete(syntax: Syntax, text: str, path: KeyPath) -> str:
    tree = syntax.parse(text)
    if not _holds(lookup(tree, path[:-1]), path[-1]):
        return text
    return _checked(syntax, text, path, syntax.drop(text, path), _without(tree, path))


def _checked(syntax: Syntax, text: str, path: KeyPath, attempts: Iterable[str], intended: Tree) -> str:
    goal = _pruned(intended, path[:-1])
    for attempt in attempts:
        try:
            result = _pruned(syntax.parse(attempt), path[:-1])
        except UnusableConfig:
            continue
        if result == goal or _canonical(result) == _canonical(goal):
            return attempt
    raise UnusableConfig(
        f"{_dotted(path)} cannot be edited without changing other values", _line_of(text, path)
    )


def _holds(container: Any, key: Key) -> bool:
    if isinstance(container, list):
        return isinstance(key, int) and key < len(container)
    return isinstance(container, dict) and key in container


def nest(path: KeyPath, value: Any) -> Any:
    for key in reversed(path):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _with(tree: Any, path: KeyPath, value: Any) -> Any:
    def put(parent: Any) -> None:
        if isinstance(parent, list) and path[-1] == len(parent):
            parent.append(value)
        else:
            parent[path[-1]] = value

    return _changed(tree, path[:-1], put)


def _without(tree: Any, path: KeyPath) -> Any:
    return _changed(tree, path[:-1], lambda parent: parent.pop(path[-1]))


def _changed(tree: Any, path: KeyPath, change: Callable[[Any], object]) -> Any:
    # Each parent is copied, so that a YAML alias of the changed part keeps its old value.
    copy = tree.copy()
    if path:
        copy[path[0]] = _changed(tree[path[0]], path[1:], change)
    else:
        change(copy)
    return copy


def _pruned(tree: Any, path: KeyPath) -> Any:
    """An emptied parent is `{}` in JSON, null in YAML, and may be gone altogether in TOML."""
    for depth in range(len(path), 0, -1):
        if _holds(lookup(tree, path[: depth - 1]), path[depth - 1]) and not lookup(tree, path[:depth]):
            tree = _without(tree, path[:depth])
    return tree


def _canonical(value: Any) -> Any:
    """A form to compare, since `==` would take 1 for true and find a NaN unlike itself."""
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    return [_canonical(item) for item in value] if isinstance(value, list) else repr(value)


def _dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def _line_of(text: str, path: KeyPath) -> int | None:
    place = 0
    for key in path:
        place = max(place, text.find(key, place)) if isinstance(key, str) else place
    return text.count("\n", 0, place) + 1
