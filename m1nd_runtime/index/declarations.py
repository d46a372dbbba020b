"""Which files publish a name. Languages with namespaces find definitions this way, not by path."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Protocol

from m1nd_runtime.languages.facts import ADDED_TO, DECLARED_IN, Bindings

Places = Mapping[str, list[str]]
"""The sorted paths that publish a name, by the namespace or extended type that they publish it in."""
Row = tuple[str, str, str]
"""A published name, its namespace or extended type, and the path of its file."""

_PLACES = frozenset({DECLARED_IN, ADDED_TO})
_ROWS = "SELECT d.name, d.place, f.path FROM declarations d JOIN files f ON f.id = d.file_id"


class DeclarationIndex(Protocol):
    def named(self, name: str) -> Places: ...

    def has_namespace(self, place: str) -> bool: ...


def published(bindings: Bindings) -> Iterator[tuple[str, str]]:
    """Return the names that a file publishes, each with its namespace or extended type."""
    return ((name, scope) for scope, name in bindings if scope[:1] in _PLACES)


def namespaces_opened(bindings: Bindings) -> frozenset[str]:
    return _with_parents(place for name, place in published(bindings) if not name)


class ListedDeclarations:
    """Declarations held in memory, for worker processes."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._rows: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            self._rows[row[0]].append(row)

    def named(self, name: str) -> Places:
        return _by_place(self._rows.get(name, ()))

    def has_namespace(self, place: str) -> bool:
        return place in self.namespaces

    @cached_property
    def namespaces(self) -> frozenset[str]:
        return _with_parents(self.named(""))


class StoredDeclarations:
    """The declarations in an index, as they would be if the files in `replaced` had those bindings."""

    def __init__(self, db: sqlite3.Connection, replaced: Mapping[str, Bindings] | None = None) -> None:
        self._db = db
        self._replaced = replaced or {}
        self._known: dict[str, bool] = {}
        self._instead = ListedDeclarations(
            (name, place, path)
            for path, bindings in self._replaced.items()
            for name, place in published(bindings)
        )

    def named(self, name: str) -> Places:
        rows = [
            row
            for row in self._db.execute(f"{_ROWS} WHERE d.name = ?", (name,))
            if row[2] not in self._replaced
        ]
        rows += [(name, place, path) for place, paths in self._instead.named(name).items() for path in paths]
        return _by_place(rows)

    def has_namespace(self, place: str) -> bool:
        if self._replaced:
            return place in self.namespaces
        if place not in self._known:
            # "/" sorts right after ".", so the range holds every namespace inside this one.
            one = "SELECT 1 FROM declarations WHERE name = '' AND place"
            query = f"{one} = ? UNION ALL {one} >= ? AND place < ? LIMIT 1"
            self._known[place] = (
                self._db.execute(query, (place, f"{place}.", f"{place}/")).fetchone() is not None
            )
        return self._known[place]

    @cached_property
    def namespaces(self) -> frozenset[str]:
        return _with_parents(self.named(""))

    def rows(self) -> list[Row]:
        return self._db.execute(_ROWS).fetchall()


def _by_place(rows: Iterable[Row]) -> Places:
    found: dict[str, list[str]] = {}
    for _, place, path in sorted(rows):
        found.setdefault(place, []).append(path)
    return found


def _with_parents(namespaces: Iterable[str]) -> frozenset[str]:
    found: set[str] = set()
    for place in namespaces:
        while place and place not in found:
            found.add(place)
            place = place.rpartition(".")[0]
    return frozenset(found)
