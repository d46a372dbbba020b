"""Commits that have been read, by id, for all worktrees. A commit never changes, so none goes stale."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from m1nd_runtime.history.log import LogEntry
from m1nd_runtime.index.storage.database import is_damage
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state

T = TypeVar("T")

_BUSY_SECONDS = 60
_KEPT_RESULTS = 16
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS commits (
    sha TEXT PRIMARY KEY, parent TEXT, is_merge INTEGER, time INTEGER, author TEXT, subject TEXT,
    changes BLOB, checksum INTEGER
);
CREATE TABLE IF NOT EXISTS results (key TEXT UNIQUE, value BLOB, checksum INTEGER);
"""


class CommitTable:
    """The cache while it is open. Each row has a checksum, since SQLite does not notice damaged values."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def entry(self, sha: str) -> LogEntry | None:
        row = self._db.execute("SELECT * FROM commits WHERE sha = ?", (sha,)).fetchone()
        if row is None:
            return None
        entry = LogEntry._make(row[:-1])
        if not isinstance(entry.changes, bytes) or _checksum(entry) != row[-1]:
            raise sqlite3.DatabaseError("a commit does not match its checksum")
        return entry

    def is_empty(self) -> bool:
        return self._db.execute("SELECT 1 FROM commits LIMIT 1").fetchone() is None

    def add(self, entries: Iterable[LogEntry]) -> None:
        rows = [(*entry, _checksum(entry)) for entry in entries]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def memoized(self, key: str, compute: Callable[[], bytes]) -> bytes:
        row = self._db.execute("SELECT value, checksum FROM results WHERE key = ?", (key,)).fetchone()
        if row and isinstance(row[0], bytes) and zlib.crc32(row[0]) == row[1]:
            return row[0]
        value = compute()
        with self._db:
            added = self._db.execute(
                "INSERT OR REPLACE INTO results VALUES (?, ?, ?)", (key, value, zlib.crc32(value))
            )
            self._db.execute("DELETE FROM results WHERE rowid <= ? - ?", (added.lastrowid, _KEPT_RESULTS))
        return value


class HistoryCache:
    def __init__(self, project_cache: Path) -> None:
        self._folder = project_cache / "history"
        self._file = self._folder / f"{_version()}.db"

    def use(self, work: Callable[[CommitTable], T]) -> T:
        """`work` runs once more, on an empty cache, if this one proves damaged."""
        try:
            try:
                return self._attempt(work)
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
            self._file.unlink(missing_ok=True)
            return self._attempt(work)
        except (sqlite3.Error, OSError) as error:
            raise unusable_state(self._folder, error) from error

    def _attempt(self, work: Callable[[CommitTable], T]) -> T:
        if not self._file.exists():
            for outdated in ensure_folder(self._folder).glob("*.db"):
                if outdated != self._file:
                    with suppress(OSError):
                        outdated.unlink()
        with closing(sqlite3.connect(self._file, timeout=_BUSY_SECONDS)) as db:
            db.executescript(_SCHEMA)
            return work(CommitTable(db))


def _checksum(entry: LogEntry) -> int:
    header = f"{entry.parent}{bool(entry.is_merge)}{entry.time}{entry.author}{entry.subject}"
    return zlib.crc32(entry.changes, zlib.crc32(header.encode()))


@cache
def _version() -> str:
    """A hash of the code that decides what is cached."""
    sources = [
        Path(__file__).with_name(f"{name}.py") for name in ("cache", "commits", "log", "model", "replay")
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()[:16]
