"""One worktree's index. Every answer is read through `Index.open`, which first makes it current."""

import gc
import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from m1nd_runtime import limits
from m1nd_runtime.errors import Busy, StateError
from m1nd_runtime.index.files import FileTable
from m1nd_runtime.index.fingerprint import code_fingerprint
from m1nd_runtime.index.report import IndexChanges, Progress
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.index.staleness import suspects_in
from m1nd_runtime.index.storage.database import (
    IndexFile,
    check_integrity,
    create_schema,
    is_damage,
    read_meta,
    renew,
)
from m1nd_runtime.index.storage.packing import DamagedBlob
from m1nd_runtime.index.storage.siblings import (
    EXTRACTIONS,
    ROOT_NOTE,
    copy_nearest,
    project_caches,
    prune_deleted,
)
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.listing import Listing, list_workspace
from m1nd_runtime.workspace.state.folders import ensure_folder, path_key, unusable_state
from m1nd_runtime.workspace.state.mounts import journal_mode_in

if TYPE_CHECKING:
    from m1nd_runtime.index.snapshot_cache import SnapshotCache

_ATTEMPTS = 3
_FAILURES = (sqlite3.Error, DamagedBlob, StateError)
_SECONDS_BETWEEN_PRUNINGS = 10.0
# An update is long if it reads more files than this, or has to wait longer for another process.
_FEW_FILES = 100
_SHORT_WAIT_SECONDS = 1.0


class LongUpdateAhead(BaseException):
    """Raised to a reader that `defers_long_updates`. It is no `Exception`, so that no tool can swallow it."""


class IndexRebuilt(StateError):
    """A snapshot failed while it was in use. The index is sound again, and the reader may start over."""


class IndexReader(Protocol):
    """Whoever opens the index, and hears what it takes to make it current."""

    defers_long_updates: bool
    """A server sets this, has the work done on another thread, and asks again."""

    def on_progress(self, progress: Progress, /) -> None: ...
    def notify(self, notice: str, /) -> None: ...
    def is_cancelled(self) -> bool: ...


@dataclass
class Index:
    workspace: Workspace
    project_cache: Path
    state_folders: tuple[Path, ...] = ()
    snapshot_cache: "SnapshotCache | None" = None
    read_only_cache: Path | None = None
    """The project's usual cache, if `project_cache` stands in for it. Its index is the start of this one."""

    def __post_init__(self) -> None:
        self.folder = self.project_cache / "worktrees" / path_key(self.workspace.bound_path)
        self.file = IndexFile(self.folder)
        self._next_pruning = 0.0
        if self.read_only_cache and not self.exists():
            self._start_from(IndexFile(self.read_only_cache / self.folder.relative_to(self.project_cache)))

    def _start_from(self, usual: IndexFile) -> None:
        with suppress(StateError):
            if usual.was_built():
                self._prepare_folder()
                with self._turn_to_write(None):
                    if not self.exists():
                        self.file.copy_from(usual)

    def exists(self) -> bool:
        return self.file.was_built()

    @contextmanager
    def open(self, reader: IndexReader) -> Iterator[Snapshot]:
        """One consistent view of the files as they are now."""
        resources, snapshot = self._open_or_repair(reader, None)
        try:
            with resources:
                yield snapshot
        except _FAILURES as error:
            self._open_or_repair(reader, self._damage_behind(error))[0].close()
            raise IndexRebuilt(
                f"The index in {self.folder} failed during the call ({error}), and has been rebuilt.",
                "Call again.",
            ) from error

    def _open_or_repair(self, reader: IndexReader, damage: "_Damage | None") -> tuple[ExitStack, Snapshot]:
        for _ in range(_ATTEMPTS):
            self._prepare_folder()
            try:
                with ExitStack() as resources:
                    snapshot = self._current(resources, reader, damage)
                    return resources.pop_all(), snapshot
            except _FAILURES as error:
                damage = self._damage_behind(error)
        raise StateError(
            f"The index in {self.folder} is damaged again after a rebuild ({damage and damage.reason}).",
            "Check that disk.",
        )

    def _damage_behind(self, error: Exception) -> "_Damage | None":
        """None if the cache was cleared meanwhile. A failure that no rebuild would cure is raised."""
        is_cleared = not os.path.exists(self.folder / ROOT_NOTE)
        if isinstance(error, StateError) and not is_cleared:
            # A store explains any SQLite error within its transaction as its own, even one from the index.
            cause = error.__cause__
            if not (isinstance(cause, sqlite3.Error) and is_damage(cause)) or self._is_intact():
                raise error
            error = cause
        if self.snapshot_cache:
            self.snapshot_cache.forget()
        if is_cleared:
            return None
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            raise Busy(
                f"The index in {self.folder} is locked by another process.",
                "Nothing is damaged. Try again when it has finished.",
            ) from error
        if isinstance(error, sqlite3.Error) and not is_damage(error):
            raise unusable_state(self.folder, error) from error
        return _Damage(str(error), self._inode())

    def _is_intact(self) -> bool:
        with suppress(sqlite3.Error), closing(self.file.connect()) as db:
            check_integrity(db)
            return True
        return False

    def digests(self, paths: Collection[str]) -> dict[str, str]:
        """The digests of these files as they were last indexed. Nothing is brought up to date."""
        if not (paths and self.exists()):
            return {}
        query = "SELECT f.path, f.digest FROM json_each(?) j JOIN files f ON f.path = j.value"
        with suppress(sqlite3.Error), ExitStack() as stack:
            db = (self.snapshot_cache and self.snapshot_cache.db) or stack.enter_context(
                closing(self.file.connect())
            )
            return dict(db.execute(f"{query} WHERE f.digest NOT NULL", (json.dumps(list(paths)),)))
        return {}

    def _current(self, resources: ExitStack, reader: IndexReader, damage: "_Damage | None") -> Snapshot:
        """The snapshot lasts until `resources` is closed."""
        cache, swept = self.snapshot_cache, None
        if damage is None and self.file.is_sealed():
            # The view is opened before the sweep: if they agree, the view is no older than the call.
            db = resources.enter_context(self._view(reader))
            meta = read_meta(db)
            if cache and (snapshot := cache.lookup(meta)):
                return snapshot
            if meta.get("fingerprint") == code_fingerprint():
                swept = self._compare(db, meta)
                if not swept.suspects:
                    snapshot = self._snapshot(db, swept.listing, IndexChanges())
                    if cache:
                        cache.store(meta, snapshot)
                    return snapshot
            resources.close()
        if cache and swept is None:
            cache.forget()
        # Damage is mended here and now, because only this call has seen it.
        is_long = swept is None or len(swept.suspects) > _FEW_FILES
        if is_long and damage is None and reader.defers_long_updates:
            raise LongUpdateAhead
        with self._turn_to_write(reader):
            db = self._open_for_writing(reader, damage)
            try:
                listing, changes = self._update(db, reader, swept, may_copy=damage is None)
                db.execute("BEGIN")
                snapshot = self._snapshot(db, listing, changes)
            except BaseException:
                db.close()
                self._discard_unfinished()
                raise
        resources.callback(db.close)
        if cache:
            cache.store(read_meta(db), None)
        return snapshot

    def _compare(self, db: sqlite3.Connection, meta: Mapping[str, object]) -> "_Swept":
        if self.snapshot_cache is None:
            listing = self._sweep()
            return _Swept(meta.get("sweep"), listing, suspects_in(db, listing))
        listing = self.snapshot_cache.watcher.listing()
        if self.snapshot_cache.has_checked(meta):
            return _Swept(meta.get("sweep"), listing, set())
        return _Swept(
            meta.get("sweep"), listing, suspects_in(db, listing, self.snapshot_cache.unchecked(meta))
        )

    @contextmanager
    def _view(self, reader: IndexReader) -> Iterator[sqlite3.Connection]:
        cache = self.snapshot_cache
        with cache.view(self.file, reader.is_cancelled) if cache else closing(self.file.connect()) as db:
            db.execute("BEGIN")
            yield db

    def _snapshot(self, db: sqlite3.Connection, listing: Listing, changes: IndexChanges) -> Snapshot:
        table = self.snapshot_cache.files if self.snapshot_cache else FileTable()
        return Snapshot(db, self.workspace, listing, changes, self._write_aside, table)

    def _sweep(self) -> Listing:
        if self.snapshot_cache:
            self.snapshot_cache.watcher.poll()
            return self.snapshot_cache.watcher.listing()
        return list_workspace(self.workspace, self.state_folders)

    def _open_for_writing(self, reader: IndexReader, damage: "_Damage | None") -> sqlite3.Connection:
        if damage and damage.inode == self._inode():
            self._set_aside(reader, damage.reason)
        elif not (self.file.path.exists() and self.file.was_built()):
            self.file.discard(keep_as_damaged=False)
        with closing(self.file.connect()) as db:
            meta = read_meta(db)
            is_outdated = bool(meta) and meta.get("fingerprint") != code_fingerprint()
            if meta and not is_outdated and not self.file.is_sealed():
                check_integrity(db)
        if is_outdated:
            self.file.discard(keep_as_damaged=False)
        elif not meta and self.file.was_built():
            self._set_aside(reader, "it was empty")
        return self.file.connect()

    def _set_aside(self, reader: IndexReader, reason: str) -> None:
        self.file.discard(keep_as_damaged=True)
        reader.notify(f"The index was damaged ({reason}). It was set aside and rebuilt.")

    def _update(
        self, db: sqlite3.Connection, reader: IndexReader, swept: "_Swept | None", *, may_copy: bool
    ) -> tuple[Listing, IndexChanges]:
        from m1nd_runtime.index.storage.extraction_cache import ExtractionCache
        from m1nd_runtime.index.update import Update

        meta = read_meta(db)
        # If another process has written since the sweep, that sweep could undo its newer work.
        if not (swept and meta and swept.index_state == meta.get("sweep")):
            swept = None
        listing = swept.listing if swept else self._sweep()
        is_first = not meta
        if is_first:
            # Nobody reads a first index, or keeps it, before it is sealed. So it needs no journal.
            is_copy = may_copy and copy_nearest(self.project_cache, listing.files, db)
            db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
        with (
            closing(ExtractionCache(self.project_cache / EXTRACTIONS)) as cache,
            _fewer_collections(),
            db,
        ):
            db.execute("BEGIN IMMEDIATE")
            if is_first and is_copy:
                # A server must not take it for an index that it has seen, which may be the copy's ancestor.
                renew(db, "layout")
            elif is_first:
                create_schema(db)
            suspects = swept.suspects if swept else suspects_in(db, listing)
            changes = Update(db, self.workspace.root, listing, cache, reader.on_progress).run(suspects)
            renew(db, "sweep")
        if is_first:
            db.execute(f"PRAGMA journal_mode = {journal_mode_in(self.folder)}")
        self.file.seal(db)
        if is_first:
            self._prune_other_projects()
        return listing, changes

    def _discard_unfinished(self) -> None:
        """What a first build leaves when it fails is of no use, and may be what filled the disk."""
        with suppress(OSError):
            if not self.file.was_built():
                self.file.discard(keep_as_damaged=False)

    def _write_aside(self, write: Callable[[sqlite3.Connection], None]) -> None:
        """Keep a derived result for later calls, if that can be done without waiting."""
        with suppress(StateError, sqlite3.Error), self._turn_to_write(None):
            if self.file.is_sealed():
                with closing(self.file.connect()) as db:
                    with db:
                        # Without a write-ahead log it would wait for the very read that it is a part of.
                        db.executescript("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE")
                        write(db)
                    self.file.seal(db)

    @contextmanager
    def _turn_to_write(self, reader: IndexReader | None) -> Iterator[None]:
        """Without a reader, the work is optional and does not wait for another writer."""
        from filelock import FileLock, Timeout

        # The system releases this lock when its holder dies.
        lock = FileLock(self.folder / "lock")
        wait = limits.LOCK_WAIT_SECONDS if reader else 0
        try:
            try:
                lock.acquire(
                    timeout=min(wait, _SHORT_WAIT_SECONDS) if reader and reader.defers_long_updates else 0
                )
            except Timeout:
                if reader is None:
                    raise
                if reader.defers_long_updates:
                    raise LongUpdateAhead from None
                reader.on_progress(Progress("Waiting for another m1nd", 0, 0))
                lock.acquire(timeout=wait)
            try:
                yield
            finally:
                lock.release()
        except Timeout as error:
            raise Busy(
                f"Another m1nd process has been indexing {self.workspace.root} for over {wait:.0f} s.",
                "Nothing is damaged. Try again when it has finished, or stop it.",
            ) from error
        except OSError as error:
            raise unusable_state(self.folder, error) from error

    def _inode(self) -> int | None:
        with suppress(OSError):
            return self.file.path.stat().st_ino
        return None

    def _prepare_folder(self) -> None:
        note = self.folder / ROOT_NOTE
        if not note.exists():
            ensure_folder(self.project_cache)
            ensure_folder(self.folder)
            try:
                note.write_bytes(os.fsencode(self.workspace.root))
            except OSError as error:
                raise unusable_state(self.folder, error) from error
        # The index of a checkout that was moved is the best start for its new one, so it stays until then.
        if time.monotonic() >= self._next_pruning and self.exists():
            self._next_pruning = time.monotonic() + _SECONDS_BETWEEN_PRUNINGS
            prune_deleted(self.project_cache, spared=self.folder)

    def _prune_other_projects(self) -> None:
        """When the cache grows is the time to see whether it can shrink."""
        with suppress(OSError):
            for project in project_caches(self.project_cache):
                prune_deleted(project, spared=self.folder)


class _Swept(NamedTuple):
    index_state: object
    listing: Listing
    suspects: set[str]


@dataclass(frozen=True)
class _Damage:
    reason: str
    inode: int | None
    """Tells the damaged file from one that another process has rebuilt meanwhile."""


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Indexing makes millions of tuples and no cycles; the collector would walk them again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(500_000, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
