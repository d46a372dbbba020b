"""The one way to open a SQLite file of the user's data. Unlike an index, it is never rebuilt.

    trails = DurableFile(folder / "trails.db", "The trail store", [SCHEMA, ADD_AUTHORS])
    with trails.write() as db:
        db.execute("INSERT INTO trails VALUES (?, ?)", (name, body))

A file's format version is the number of migrations that it has had, so a released migration is never
edited: append another. When `write` ends, its work is on disk; if it raises, none of it is.
A file that this process may not write, as in an agent's sandbox, is read from a copy in memory.
"""

import errno
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from m1nd_runtime.errors import Busy, StateError
from m1nd_runtime.workspace.inode import change_stamp
from m1nd_runtime.workspace.state.folders import ensure_folder, is_read_only, unusable_state
from m1nd_runtime.workspace.state.mounts import is_on_network, leave_write_ahead_log, retry_while_busy
from m1nd_runtime.workspace.state.privacy import make_private

BUSY_SECONDS = 60.0
_BRIEF_SECONDS = 0.5
_CLOCK_TICK_SECONDS = 0.05

Migration = str | Callable[[sqlite3.Connection], None]
"""A SQL script, or a function for what SQL cannot say. All that are due run in one transaction."""

_Identity = tuple[object, ...]
"""The state of the file that an idle connection may be reused for. It is empty if it must not be kept."""

_UNUSABLE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM, sqlite3.SQLITE_IOERR)


class DurableFile:
    """Threads may share one, and many processes may use the file at once. Nothing is opened until asked."""

    def __init__(
        self, path: Path, title: str, migrations: Sequence[Migration], *, write_ahead: bool = True
    ) -> None:
        """`title` starts error messages. Without `write_ahead`, readers wait for writers but open faster."""
        self.path = path
        self._title = title
        self._migrations = migrations
        self._write_ahead = write_ahead
        self._idle: list[tuple[sqlite3.Connection, _Identity]] = []
        self._thread = threading.local()
        weakref.finalize(self, _close_all, self._idle)

    def exists(self) -> bool:
        """Ask first where a mere question should not create the file."""
        return os.path.exists(self.path)

    def is_read_only(self) -> bool:
        return is_read_only(self.path.parent) or (self.exists() and not os.access(self.path, os.W_OK))

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """Gives one consistent view. Within another `read` or `write` of this thread, it joins that."""
        return self._transaction(writes=False)

    def write(self, *, essential: bool = True) -> AbstractContextManager[sqlite3.Connection]:
        """One writer at a time, all or nothing. Within another `write` of this thread, it is part of that.

        Bookkeeping that is not `essential` waits neither for the disk nor long for another writer.
        """
        return self._transaction(writes=True, essential=essential)

    def check(self) -> None:
        """Read every page, and raise if any is damaged."""
        with self.read() as db:
            (finding,) = db.execute("PRAGMA integrity_check(1)").fetchone()
        if finding != "ok":
            raise self._damaged("its integrity check failed")

    def close(self) -> None:
        _close_all(self._idle)

    @contextmanager
    def _transaction(self, *, writes: bool, essential: bool = True) -> Iterator[sqlite3.Connection]:
        if outer := getattr(self._thread, "transaction", None):
            assert outer[1] or not writes, "a read transaction cannot become a write"
            yield outer[0]
            return
        try:
            db, identity = self._take(writes=writes)
            try:
                self._thread.transaction = (db, writes)
                db.execute(
                    f"PRAGMA busy_timeout = {(BUSY_SECONDS if essential else _BRIEF_SECONDS) * 1000:.0f}"
                )
                db.execute(f"PRAGMA synchronous = {'FULL' if essential else 'NORMAL'}")
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                # A newer m1nd may have migrated the file since this connection was made.
                self._refuse_newer(db)
                yield db
                db.execute("COMMIT")
            finally:
                self._thread.transaction = None
                self._give_back(db, identity)
        except sqlite3.Error as error:
            if explained := self._explain(error):
                raise explained from error
            raise

    def _take(self, *, writes: bool) -> tuple[sqlite3.Connection, _Identity]:
        with suppress(IndexError):
            while True:
                db, identity = self._idle.pop()
                # A write to a file that was moved away or replaced would be acknowledged and lost.
                if identity == self._identity() or (not writes and identity == self._contents()):
                    return db, identity
                db.close()
        if not self.is_read_only():
            return self._connect(), self._identity()
        if writes:
            raise unusable_state(self.path.parent, OSError(errno.EACCES, f"{self.path.name} is read-only"))
        return self._copy_to_memory()

    def _give_back(self, db: sqlite3.Connection, identity: _Identity) -> None:
        if db.in_transaction:
            with suppress(sqlite3.Error):
                db.execute("ROLLBACK")
        if db.in_transaction or not identity:
            db.close()
        else:
            self._idle.append((db, identity))

    def _identity(self) -> _Identity:
        try:
            status = os.stat(self.path)
        except OSError:
            return ()
        return (status.st_dev, status.st_ino)

    def _contents(self) -> _Identity:
        return tuple(change_stamp(Path(f"{self.path}{ending}")) for ending in ("", "-wal"))

    def _copy_to_memory(self) -> tuple[sqlite3.Connection, _Identity]:
        """The copy has what is still in the log, and can be migrated where the file cannot."""
        deadline = time.monotonic() + BUSY_SECONDS
        while time.monotonic() < deadline:
            before, began = self._contents(), time.time()
            db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            try:
                if self._copy_into(db, before):
                    if self._refuse_newer(db) < len(self._migrations):
                        self._migrate(db)
                    # A second write within one tick of the clock would not show in the files' times.
                    is_settled = began - self._last_written() > _CLOCK_TICK_SECONDS
                    return db, before if is_settled else ()
            except BaseException:
                db.close()
                raise
            db.close()
        raise self._busy()

    def _copy_into(self, db: sqlite3.Connection, contents: _Identity) -> bool:
        """Returns False if another process wrote meanwhile, so that the copy may be torn."""
        try:
            os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return True
        except OSError as error:
            raise unusable_state(self.path.parent, error) from error
        try:
            _back_up(self.path, db, "mode=ro")
            return True
        except sqlite3.OperationalError as error:
            # A journal means a write that was cut short, which only a writer can undo.
            if error.sqlite_errorcode & 0xFF not in _UNUSABLE or os.path.exists(f"{self.path}-journal"):
                raise
        # SQLite cannot make the files by which readers of a log take turns with writers, so it does without.
        without_locks = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
        try:
            _back_up(self.path, db, without_locks if contents[1] else "immutable=1", is_alone=True)
        except sqlite3.Error:
            if contents == self._contents():
                raise
        return contents == self._contents()

    def _last_written(self) -> float:
        times = [0.0]
        for ending in ("", "-wal"):
            with suppress(OSError):
                times.append(os.stat(f"{self.path}{ending}").st_mtime)
        return max(times)

    def _connect(self) -> sqlite3.Connection:
        ensure_folder(self.path.parent)
        if os.path.exists(f"{self.path}-wal"):
            # Closing a writable connection would fold that log into the file, even a newer m1nd's.
            address = f"{self.path.absolute().as_uri()}?mode=ro"
            with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as probe:
                self._refuse_newer(probe)
        leave_write_ahead_log(self.path, BUSY_SECONDS, self._refuse_newer)
        db = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        # SQLite gives its journals the mode of this file.
        make_private(self.path)
        try:
            version = self._refuse_newer(db)
            db.execute("PRAGMA synchronous = FULL")
            if version < len(self._migrations):
                self._migrate(db)
            if self._write_ahead and not is_on_network(self.path.parent):
                retry_while_busy(lambda: db.execute("PRAGMA journal_mode = WAL"), BUSY_SECONDS)
            db.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            db.close()
            raise
        return db

    def _migrate(self, db: sqlite3.Connection) -> None:
        db.execute("BEGIN IMMEDIATE")
        version = self._refuse_newer(db)
        if version == 0 and db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise self._damaged("it holds another program's tables")
        for migration in self._migrations[version:]:
            if callable(migration):
                migration(db)
            else:
                # `executescript` would commit the open transaction.
                for statement in _statements(migration):
                    db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(self._migrations)}")
        db.execute("COMMIT")

    def _refuse_newer(self, db: sqlite3.Connection) -> int:
        version = int(db.execute("PRAGMA user_version").fetchone()[0])
        if version > len(self._migrations):
            raise StateError(
                f"{self._title} {self.path} was written by a newer m1nd (format {version}; this one reads"
                f" up to {len(self._migrations)}); it was left as it is.",
                "Upgrade m1nd.",
            )
        return version

    def _explain(self, error: sqlite3.Error) -> StateError | None:
        """Returns None for an error that the caller must handle, such as a broken constraint."""
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            return StateError(
                f"{self._title} {self.path} could not be written: the disk is full. Nothing was changed.",
                "Free some space and try again.",
            )
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL):
            return self._busy()
        if code in _UNUSABLE:
            return unusable_state(self.path.parent, error)
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error).startswith("no such table"):
            return self._damaged(str(error))
        return None

    def _busy(self) -> Busy:
        return Busy(
            f"{self._title} {self.path} is locked by another process. Nothing was changed.",
            "Try again when that process has finished.",
        )

    def _damaged(self, reason: str) -> StateError:
        return StateError(
            f"{self._title} {self.path} is damaged ({reason}); it was left as it is.",
            "Restore it from a backup, or move it away to start a new one.",
        )


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    if statement:
        yield statement


def copy_data_folder(source: Path, target: Path) -> None:
    """Give another project the same stored data, even while that is in use."""
    import shutil

    def copy(file: str, to: str) -> None:
        if file.endswith(".db"):
            with closing(sqlite3.connect(to)) as db:
                _back_up(Path(file), db, "mode=rw")
        else:
            shutil.copy2(file, to)

    # The last pattern is the folder of a team's note files, which the database gives back.
    passing = shutil.ignore_patterns("*.db-wal", "*.db-shm", "*.db-journal", "*.lock", "[0-9a-f]" * 12)
    try:
        shutil.copytree(source, target, ignore=passing, copy_function=copy)
    except (OSError, sqlite3.Error) as error:
        shutil.rmtree(target, ignore_errors=True)
        raise unusable_state(target, error) from error


def _back_up(file: Path, into: sqlite3.Connection, options: str, *, is_alone: bool = False) -> None:
    address = f"{file.absolute().as_uri()}?{options}"
    with closing(sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS, isolation_level=None)) as db:
        if is_alone:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
        # The lock is taken here, because `backup` would wait for it without end.
        db.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
        db.backup(into)


def _close_all(idle: list[tuple[sqlite3.Connection, _Identity]]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop()[0].close()
