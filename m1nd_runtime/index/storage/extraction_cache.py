"""Extractions by content, shared by all worktrees of a project.

It only ever saves time, so no failure of it is an error: a miss is answered by extracting again.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from m1nd_runtime.index.extraction import Extraction
from m1nd_runtime.index.fingerprint import code_fingerprint
from m1nd_runtime.index.storage.packing import DamagedBlob, pack, unpack
from m1nd_runtime.workspace.state.mounts import journal_mode_in, leave_write_ahead_log
from m1nd_runtime.workspace.state.privacy import make_private

_BUSY_SECONDS = 5
_SPARE_ENTRIES = 2_000


class ExtractionCache:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._db: sqlite3.Connection | None = None

    def __reduce__(self) -> tuple[type["ExtractionCache"], tuple[Path]]:
        """A worker gets a connection of its own."""
        return ExtractionCache, (self.file,)

    @staticmethod
    def key(digest: str, language: str | None) -> str:
        return f"{code_fingerprint()}:{language or ''}:{digest}"

    def get(self, key: str) -> Extraction | None:
        with suppress(sqlite3.Error, DamagedBlob):
            for (blob,) in (
                self._connect().execute("SELECT blob FROM extractions WHERE key = ?", (key,)).fetchall()
            ):
                stored_key, *parts = unpack(blob)
                return Extraction(*parts) if stored_key == key else None
        return None

    def put(self, entries: Iterable[tuple[str, Extraction]]) -> None:
        rows = [(key, pack((key, *extraction))) for key, extraction in entries]
        if not rows:
            return
        try:
            with self._connect() as db:
                db.executemany("INSERT OR REPLACE INTO extractions VALUES (?, ?)", rows)
        except sqlite3.OperationalError:
            pass  # Busy, full or read-only.
        except sqlite3.DatabaseError:
            self._discard()

    def is_overgrown(self, files_in_use: int) -> bool:
        with suppress(sqlite3.Error):
            entries = self._connect().execute("SELECT count(*) FROM extractions").fetchone()[0]
            return bool(entries > 2 * files_in_use + _SPARE_ENTRIES)
        return False

    def keep_only(self, keys: set[str]) -> None:
        with suppress(sqlite3.Error), self._connect() as db:
            unused = [row for row in db.execute("SELECT key FROM extractions") if row[0] not in keys]
            db.executemany("DELETE FROM extractions WHERE key = ?", unused)

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            leave_write_ahead_log(self.file, _BUSY_SECONDS)
            db = sqlite3.connect(self.file, timeout=_BUSY_SECONDS)
            make_private(self.file)
            try:
                db.executescript(
                    f"PRAGMA journal_mode = {journal_mode_in(self.file.parent)}; PRAGMA synchronous = OFF;"
                    " CREATE TABLE IF NOT EXISTS extractions (key TEXT PRIMARY KEY, blob BLOB NOT NULL)"
                )
            except sqlite3.Error:
                db.close()
                raise
            self._db = db
        return self._db

    def _discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm", "-journal"):
            with suppress(OSError):
                Path(f"{self.file}{suffix}").unlink()
