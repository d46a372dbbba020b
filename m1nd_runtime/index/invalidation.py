"""Finding the lookups whose answers an update changes. Each change is recorded before it is written."""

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
        self._layout_changes: list[str] = []
        self._had_folder: dict[str, bool] = {}
        self._had_namespace: dict[str, bool] = {}

    def record_folders(self, paths: Iterable[str]) -> None:
        """Note which folders exist before the update. Only the files at `paths` may be added or removed."""
        layout = StoredLayout(self._db)
        self._had_folder = {folder: layout.has_folder(folder) for folder in folders_of(paths)}

    def record_bindings(self, path: str, before: Bindings, after: Bindings) -> None:
        self._keys.update(keys_of_binding_change(path, before, after))
        for place in namespaces_opened(before) ^ namespaces_opened(after):
            if place not in self._had_namespace:
                self._had_namespace[place] = StoredDeclarations(self._db).has_namespace(place)

    def record_layout_change(self, path: str) -> None:
        """Note that a file is added, is removed or changes its language."""
        self._layout_changes.append(path)

    def keys(self) -> Iterator[Key]:
        """Return the keys of the changed lookups. Call this after all changes are written."""
        yield from self._keys
        for path in self._layout_changes:
            yield from keys_of_file(path)
        layout, declarations = StoredLayout(self._db), StoredDeclarations(self._db)
        for folder in folders_of(self._layout_changes):
            if layout.has_folder(folder) != self._had_folder[folder]:
                yield ("folder", folder)
        for place, existed in self._had_namespace.items():
            if declarations.has_namespace(place) != existed:
                yield ("namespace", place)
