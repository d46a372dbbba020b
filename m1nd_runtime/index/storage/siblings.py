"""The other indexes in the cache: starting from one, and removing those whose worktree is gone."""

import os
import shutil
import sqlite3
import stat
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from m1nd_runtime.index.fingerprint import code_fingerprint
from m1nd_runtime.index.storage.database import IndexFile, read_meta
from m1nd_runtime.workspace.state.folders import StateFolders

ROOT_NOTE = "root"
EXTRACTIONS = "extractions.db"
_SHARED_FOLDERS = ("worktrees", "history")


def index_folders(project_cache: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield from list((project_cache / "worktrees").iterdir())


def project_caches(project_cache: Path) -> list[Path]:
    """Return all projects' caches if this one is in the user's cache folder, and otherwise only this one."""
    is_users_cache = project_cache.parent == StateFolders.for_user().of_project("any").cache.parent
    return list(project_cache.parent.iterdir()) if is_users_cache else [project_cache]


def root_of(folder: Path) -> Path | None:
    with suppress(OSError):
        if note := (folder / ROOT_NOTE).read_bytes():
            return Path(os.fsdecode(note))
    return None


def copy_nearest(project_cache: Path, paths: Collection[str], into: sqlite3.Connection) -> bool:
    """Copy the latest index that has most of these paths, if any does. Updating it beats starting anew."""
    files = [IndexFile(folder) for folder in index_folders(project_cache)]
    for file in sorted(files, key=IndexFile.sealed_at, reverse=True):
        if not file.is_sealed():
            continue
        with suppress(sqlite3.Error), closing(file.connect()) as db:
            db.execute("BEGIN")
            if read_meta(db).get("fingerprint") != code_fingerprint():
                continue
            theirs = {path for (path,) in db.execute("SELECT path FROM files")}
            if 2 * len(theirs.intersection(paths)) > max(len(theirs), len(paths)):
                db.backup(into)
                return True
    return False


def prune_deleted(project_cache: Path, spared: Path) -> None:
    """Delete the indexes of worktrees that are gone.

    Nobody asked for this, so it removes only files that it knows, and no failure is an error.
    """
    for folder in index_folders(project_cache):
        if folder != spared and (root := root_of(folder)) and _is_gone(root):
            with suppress(OSError):
                if delete_index(folder) and not any(index_folders(project_cache)):
                    _delete_what_was_shared(project_cache)


def _is_gone(root: Path) -> bool:
    """Return whether the folder is deleted, and not just out of reach like a share that does not answer."""
    try:
        return not stat.S_ISDIR(root.stat().st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def _delete_what_was_shared(project_cache: Path) -> None:
    for file in project_cache.glob(f"{EXTRACTIONS}*"):
        file.unlink(missing_ok=True)
    for name in _SHARED_FOLDERS:
        shutil.rmtree(project_cache / name, ignore_errors=True)
    project_cache.rmdir()


def delete_index(folder: Path) -> bool:
    """Delete an index's folder. Return False if a process is writing it."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(folder / "lock", timeout=0):
            # The seal goes first, so that what is left of an interrupted deletion is never believed; the
            # note of its root goes last, so that it is tried again.
            for entry in sorted(
                folder.iterdir(), key=lambda each: (each.name != "seal", each.name == ROOT_NOTE)
            ):
                if entry.is_dir():
                    shutil.rmtree(entry)
                elif entry.name != "lock":
                    entry.unlink(missing_ok=True)
    except Timeout:
        return False
    shutil.rmtree(folder, ignore_errors=True)
    return True
