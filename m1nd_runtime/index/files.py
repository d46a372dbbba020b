"""The list of indexed files, and what is derived from it. A server keeps both through edits."""

import sqlite3
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any, NamedTuple

_ROWS = "SELECT id, path, role, language, lines, length FROM files WHERE +skipped IS NULL"


class File(NamedTuple):
    id: int
    path: str
    role: str
    language: str | None
    lines: int
    length: int


_file = partial(tuple.__new__, File)


class FileTable:
    def __init__(self) -> None:
        self.derived: dict[Hashable, tuple[Any, Callable[[File], bool] | None]] = {}
        """Each derived value comes with a test that says which files' edits invalidate it."""
        self._by_id: dict[int, File] | None = None
        self._by_path: dict[str, File] | None = None
        self._layout: object = None
        self._generation = 0

    def by_id(self, db: sqlite3.Connection) -> dict[int, File]:
        if self._by_id is None:
            self._by_id = {row[0]: _file(row) for row in db.execute(f"{_ROWS} ORDER BY path")}
        return self._by_id

    def by_path(self, db: sqlite3.Connection) -> dict[str, File]:
        if self._by_path is None:
            self._by_path = {file.path: file for file in self.by_id(db).values()}
        return self._by_path

    def catch_up(self, db: sqlite3.Connection, meta: Mapping[str, str | int], left_out: object) -> None:
        """Apply the edits since the last call. Any other change to the files drops all that is cached."""
        layout, generation = (meta["layout"], left_out), int(meta["generation"])
        if layout != self._layout or generation < self._generation:
            self._by_id = self._by_path = None
            self.derived.clear()
        elif generation > self._generation:
            edited = list(map(_file, db.execute(f"{_ROWS} AND generation > ?", (self._generation,))))
            if self._by_id is not None:
                self._by_id.update((file.id, file) for file in edited)
            if self._by_path is not None:
                self._by_path.update((file.path, file) for file in edited)
            for make, (_, is_invalidated_by) in list(self.derived.items()):
                if is_invalidated_by and any(map(is_invalidated_by, edited)):
                    del self.derived[make]
        self._layout, self._generation = layout, generation
