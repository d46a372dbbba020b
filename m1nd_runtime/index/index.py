"""One worktree's index. Every answer is read through `Index.read`, which first makes it current."""

import gc
import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from m1nd_runtime import limits
from m1nd_runtime.errors import Busy, StateError
from m1nd_runtime.index.files import FileTable
from m1nd_runtime.index.fingerprint import code_fingerprint
from m1nd_runtime.index.report import IndexChanges, OnProgress, Progress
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
from m1nd_runtime.index.storage.siblings import EXTRACTIONS, ROOT_NOTE, copy_nearest, prune_deleted
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.listing import Listing, list_workspace
from m1nd_runtime.workspace.mounts import journal_mode_in
from m1nd_runtime.workspace.state import StateFolders, ensure_folder, path_key, unusable_state

if TYPE_CHECKING:
    from m1nd_runtime.index.snapshot_cache import SnapshotCache

T = TypeVar("T")
_SECONDS_BETWEEN_PRUNINGS = 10.0
# An update is long if it reads more files than this, or has to wait longer for another process.
_FEW_FILES = 100
_SHORT_WAIT_SECONDS = 1.0


@dataclass
class Index:
    workspace: Workspace
    project_cache: Path
    state_folders: tuple[Path, ...] = ()
    on_progress: OnProgress = lambda progress: None
    on_notice: Callable[[str], None] = lambda notice: None
    before_long_update: Callable[[], None] | None = None
    """A server raises here, has the work done on another thread, and asks again."""
    warmth: "SnapshotCache | None" = None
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
                with self._turn_to_write(wait=0):
                    if not self.exists():
                        self.file.copy_from(usual)

    def exists(self) -> bool:
        return self.file.was_built()

    def read(self, answer: Callable[[Snapshot], T]) -> T:
        """Run `answer` on one consistent view of the files as they are now."""
        self._prepare_folder()
        try:
            return self._read_or_mend(answer)
        except StateError:
            if os.path.exists(self.folder / ROOT_NOTE):
                raise
        # The cache was cleared meanwhile.
        self._prepare_folder()
        return self._read_or_mend(answer)

    def _read_or_mend(self, answer: Callable[[Snapshot], T]) -> T:
        damage = None
        for _ in range(3):
            try:
                return self._attempt(answer, damage)
            except (sqlite3.Error, DamagedBlob) as error:
                if self.warmth:
                    self.warmth.forget()
                if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                    raise Busy(
                        f"The index in {self.folder} is locked by another process.",
                        "Nothing is damaged. Try again when it has finished.",
                    ) from error
                if isinstance(error, sqlite3.Error) and not is_damage(error):
                    raise unusable_state(self.folder, error) from error
                damage = _Damage(str(error), self._inode())
        raise StateError(
            f"The index in {self.folder} is damaged again after a rebuild ({damage and damage.reason}).",
            "Check that disk.",
        )

    def digests(self, paths: Collection[str]) -> dict[str, str]:
        """Of these files as they were last indexed. Nothing is brought up to date."""
        if not (paths and self.exists()):
            return {}
        query = "SELECT f.path, f.digest FROM json_each(?) j JOIN files f ON f.path = j.value"
        with suppress(sqlite3.Error), ExitStack() as stack:
            db = (self.warmth and self.warmth.db) or stack.enter_context(closing(self.file.connect()))
            return dict(db.execute(f"{query} WHERE f.digest NOT NULL", (json.dumps(list(paths)),)))
        return {}

    def _attempt(self, answer: Callable[[Snapshot], T], damage: "_Damage | None") -> T:
        swept = None
        if damage is None and self.file.is_sealed():
            with self._view() as db:
                # The view is opened before the sweep: if they agree, the view is no older than the call.
                meta = read_meta(db)
                if self.warmth and (snapshot := self.warmth.recall(meta)):
                    return answer(snapshot)
                if meta.get("fingerprint") == code_fingerprint():
                    swept = self._compare(db, meta)
                    if not swept.suspects:
                        snapshot = self._snapshot(db, swept.listing, IndexChanges())
                        if self.warmth:
                            self.warmth.remember(meta, snapshot)
                        return answer(snapshot)
        if self.warmth and swept is None:
            self.warmth.forget()
        # Damage is mended here and now, because only this call has seen it.
        is_long = swept is None or len(swept.suspects) > _FEW_FILES
        if is_long and damage is None and self.before_long_update:
            self.before_long_update()
        with self._turn_to_write():
            db = self._open_for_writing(damage)
            try:
                listing, changes = self._update(db, swept, may_copy=damage is None)
                db.execute("BEGIN")
                snapshot = self._snapshot(db, listing, changes)
            except BaseException:
                db.close()
                self._discard_unfinished()
                raise
        with closing(db):
            if self.warmth:
                self.warmth.remember(read_meta(db), None)
            return answer(snapshot)

    def _compare(self, db: sqlite3.Connection, meta: Mapping[str, object]) -> "_Swept":
        if self.warmth is None:
            listing = self._sweep()
            return _Swept(meta.get("sweep"), listing, suspects_in(db, listing))
        listing = self.warmth.watcher.listing()
        if self.warmth.has_checked(meta):
            return _Swept(meta.get("sweep"), listing, set())
        return _Swept(meta.get("sweep"), listing, suspects_in(db, listing, self.warmth.unchecked(meta)))

    @contextmanager
    def _view(self) -> Iterator[sqlite3.Connection]:
        with self.warmth.view(self.file) if self.warmth else closing(self.file.connect()) as db:
            db.execute("BEGIN")
            yield db

    def _snapshot(self, db: sqlite3.Connection, listing: Listing, changes: IndexChanges) -> Snapshot:
        table = self.warmth.files if self.warmth else FileTable()
        return Snapshot(db, self.workspace, listing, changes, self._write_aside, table)

    def _sweep(self) -> Listing:
        if self.warmth:
            self.warmth.watcher.poll()
            return self.warmth.watcher.listing()
        return list_workspace(self.workspace, self.state_folders)

    def _open_for_writing(self, damage: "_Damage | None") -> sqlite3.Connection:
        if damage and damage.inode == self._inode():
            self._set_aside(damage.reason)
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
            self._set_aside("it was empty")
        return self.file.connect()

    def _set_aside(self, reason: str) -> None:
        self.file.discard(keep_as_damaged=True)
        self.on_notice(f"The index was damaged ({reason}). It was set aside and rebuilt.")

    def _update(
        self, db: sqlite3.Connection, swept: "_Swept | None", *, may_copy: bool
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
            changes = Update(db, self.workspace.root, listing, cache, self.on_progress).run(suspects)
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
        with suppress(StateError, sqlite3.Error), self._turn_to_write(wait=0):
            if self.file.is_sealed():
                with closing(self.file.connect()) as db:
                    with db:
                        # Without a write-ahead log it would wait for the very read that it is a part of.
                        db.executescript("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE")
                        write(db)
                    self.file.seal(db)

    @contextmanager
    def _turn_to_write(self, wait: float | None = None) -> Iterator[None]:
        from filelock import FileLock, Timeout

        # The system releases this lock when its holder dies.
        lock = FileLock(self.folder / "lock")
        wait = limits.LOCK_WAIT_SECONDS if wait is None else wait
        try:
            try:
                lock.acquire(timeout=min(wait, _SHORT_WAIT_SECONDS) if self.before_long_update else 0)
            except Timeout:
                if wait and self.before_long_update:
                    self.before_long_update()
                if wait:
                    self.on_progress(Progress("Waiting for another m1nd", 0, 0))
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
        is_users_cache = self.project_cache.parent == StateFolders.for_user().of_project("any").cache.parent
        with suppress(OSError):
            for project in self.project_cache.parent.iterdir() if is_users_cache else [self.project_cache]:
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
