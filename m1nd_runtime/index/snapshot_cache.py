"""What a server keeps of an index between calls, and the rule for when that may be used again."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.index.files import FileTable
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.index.storage.database import IndexFile
from m1nd_runtime.workspace.watcher import Watcher

# A snapshot's memos only grow, so it is replaced now and then.
_READS_PER_SNAPSHOT = 200
_STEPS_BETWEEN_CHECKS = 50_000


class SnapshotCache:
    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher
        self.files = FileTable()
        self.db: sqlite3.Connection | None = None
        self._inode = 0
        self._is_writable = False
        self._checked: tuple[object, int] | None = None
        self._meta: Mapping[str, object] = {}
        self._snapshot: Snapshot | None = None
        self._reads = 0

    @contextmanager
    def view(self, file: IndexFile, is_cancelled: Callable[[], bool]) -> Iterator[sqlite3.Connection]:
        """The kept connection. Its transaction ends with the call, so that it never holds writers back."""
        inode = 0
        with suppress(OSError):
            inode = file.path.stat().st_ino
        if self.db is None or inode != self._inode:
            self.forget()
            self._is_writable = os.access(file.path, os.W_OK)
            self.db, self._inode = file.connect(), inode
        db = self.db
        db.set_progress_handler(is_cancelled, _STEPS_BETWEEN_CHECKS)
        try:
            yield db
        except M1ndError:
            raise
        except BaseException:
            # A call that crashed or was cancelled may have left a memo half made.
            self._snapshot = None
            raise
        finally:
            # Without a watcher there is nothing to reuse, and on Windows an open file could not be set aside.
            # A connection to a read-only file would keep the whole process from ever writing it.
            if self.watcher.problem or not self._is_writable:
                self.forget()
            else:
                db.set_progress_handler(None, 0)
                db.rollback()

    def lookup(self, meta: Mapping[str, object]) -> Snapshot | None:
        """The last call's snapshot, if neither the files nor the index have changed since."""
        self.watcher.poll()
        self._reads += 1
        is_same = self.has_checked(meta) and meta == self._meta
        return self._snapshot if is_same and self._reads < _READS_PER_SNAPSHOT else None

    def has_checked(self, meta: Mapping[str, object]) -> bool:
        """Whether this state of the index was found to match this state of the files."""
        return self._checked == (meta.get("sweep"), self.watcher.version)

    def unchecked(self, meta: Mapping[str, object]) -> set[str] | None:
        """The only files that can differ from this state of the index, if it is the one last checked."""
        return self.watcher.changed if self._checked and self._checked[0] == meta.get("sweep") else None

    def store(self, meta: Mapping[str, object], snapshot: Snapshot | None) -> None:
        self.watcher.changed.clear()
        self._checked = (meta.get("sweep"), self.watcher.version)
        self._meta, self._snapshot, self._reads = meta, snapshot, 0

    def forget(self) -> None:
        if self.db:
            self.db.close()
        self.db = self._snapshot = None

    def close(self) -> None:
        self.forget()
        self.watcher.close()
