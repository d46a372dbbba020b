"""Erasing the caches of releases that indexed the values in credential files.

An outdated index is rebuilt when it is next used. Those of other worktrees and projects may never be.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from m1nd_runtime.index.fingerprint import MASKING_MARK
from m1nd_runtime.index.storage.database import IndexFile, read_meta
from m1nd_runtime.index.storage.siblings import EXTRACTIONS, delete_index, index_folders, project_caches


def erase_unmasked(project_cache: Path) -> None:
    """Nobody asked for this, so no failure is an error. It runs again when the next index is first built."""
    with suppress(OSError):
        for project in project_caches(project_cache):
            was_unmasked = False
            with suppress(OSError, sqlite3.Error):
                was_unmasked = _erase_extractions(project / EXTRACTIONS)
            for folder in index_folders(project):
                with suppress(OSError, sqlite3.Error):
                    _erase_index(folder, with_damaged=was_unmasked)


def _erase_extractions(file: Path) -> bool:
    if not file.exists():
        return False
    with closing(sqlite3.connect(file, timeout=1, isolation_level=None)) as db:
        if erased := db.execute("DELETE FROM extractions WHERE key < ?", (MASKING_MARK,)).rowcount:
            # Deleted rows stay in free pages and in the log until both are rewritten.
            db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    return bool(erased)


def _erase_index(folder: Path, *, with_damaged: bool) -> None:
    file = IndexFile(folder)
    # A damaged copy cannot tell its own age.
    if with_damaged:
        file.path.with_suffix(".damaged").unlink(missing_ok=True)
    if file.was_built() and file.path.exists():
        with closing(file.connect()) as db:
            fingerprint = str(read_meta(db).get("fingerprint"))
        if not fingerprint.startswith(MASKING_MARK):
            delete_index(folder)
