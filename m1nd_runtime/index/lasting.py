"""What a server has derived from the list of files, kept through edits that leave that list as it is."""

import sqlite3
from collections.abc import Callable, Hashable
from typing import Any


class Lasting:
    def __init__(self) -> None:
        self.kept: dict[Hashable, tuple[Any, Callable[[Any], bool] | None]] = {}
        self._layout: object = None
        self._digests: list[tuple[int, str | None]] = []

    def edited_files(self, db: sqlite3.Connection, left_out: object) -> list[int]:
        """Since the last call. If anything else about the files has changed, all that is kept is dropped."""
        rows = db.execute("SELECT id, path, role, language, skipped FROM files ORDER BY id").fetchall()
        digests = db.execute("SELECT id, digest FROM files ORDER BY id").fetchall()
        before, self._digests = self._digests, digests
        if self._layout != (rows, left_out):
            self._layout = (rows, left_out)
            self.kept.clear()
            return []
        return [now[0] for now, was in zip(digests, before, strict=True) if now != was]
