"""Which lookups an update answers differently. It is told of each change before that is written."""

import sqlite3
from collections.abc import Iterable, Iterator

from m1nd_runtime.index.declarations import StoredDeclarations, namespaces_opened
from m1nd_runtime.index.layout import StoredLayout, folders_of
from m1nd_runtime.index.lookups import Key, keys_of_binding_change, keys_of_file
from m1nd_runtime.languages.facts import Bindings


class Invalidation:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._keys: set[Key] = set()
        self._rearranged: list[str] = []
        self._had_folder: dict[str, bool] = {}
        self._had_namespace: dict[str, bool] = {}

    def expect(self, paths: Iterable[str]) -> None:
        """No other files will come or go."""
        layout = StoredLayout(self._db)
        self._had_folder = {folder: layout.has_folder(folder) for folder in folders_of(paths)}

    def rebind(self, path: str, before: Bindings, after: Bindings) -> None:
        self._keys.update(keys_of_binding_change(path, before, after))
        for place in namespaces_opened(before) ^ namespaces_opened(after):
            if place not in self._had_namespace:
                self._had_namespace[place] = StoredDeclarations(self._db).has_namespace(place)

    def rearrange(self, path: str) -> None:
        """The file comes, goes, or changes its language."""
        self._rearranged.append(path)

    def keys(self) -> Iterator[Key]:
        """Once all changes are written."""
        yield from self._keys
        for path in self._rearranged:
            yield from keys_of_file(path)
        layout, declarations = StoredLayout(self._db), StoredDeclarations(self._db)
        for folder in folders_of(self._rearranged):
            if layout.has_folder(folder) != self._had_folder[folder]:
                yield ("folder", folder)
        for place, existed in self._had_namespace.items():
            if declarations.has_namespace(place) != existed:
                yield ("namespace", place)
