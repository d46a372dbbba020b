"""Taking the bytes of deleted rows out of a SQLite file, which other processes may have open."""

import sqlite3
from contextlib import closing
from pathlib import Path

from m1nd_runtime.errors import Busy, StateError
from m1nd_runtime.workspace.state import durable


def compact(path: Path) -> None:
    """Deleted rows linger in free pages, in the slack of pages in use, and in the write-ahead log."""
    try:
        with closing(sqlite3.connect(path, timeout=durable.BUSY_SECONDS, isolation_level=None)) as db:
            db.execute("VACUUM")
            is_blocked = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error as error:
        raise StateError(
            f"{path} could not be rewritten ({error}).", "It needs free space of twice its size."
        ) from error
    if is_blocked:
        raise Busy(f"Another process is in the middle of reading {path}.", "Wait for it to finish.")
