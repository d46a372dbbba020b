"""Writing several files as one step.

Each file is replaced atomically. Before the first, a journal with all the old contents is put on disk, and
after the last it is removed. A journal that is found by anyone who holds the lock is that of a batch that was
killed, and is undone.
"""

import base64
import glob
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from m1nd_runtime.errors import Busy, InvalidInput, M1ndError, StateError
from m1nd_runtime.workspace.atomic import write_atomically
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.file_updates import FileUpdate, current_bytes, digest, writable_path
from m1nd_runtime.workspace.state.folders import ensure_folder, unusable_state

FORMAT_VERSION = 1
_WAIT_SECONDS = 60


class _Entry(NamedTuple):
    path: str
    old: str | None
    """The former bytes, in base 64."""
    new_digest: str | None
    new_folders: list[str]


def write_all(workspace: Workspace, journal: Path, updates: Sequence[FileUpdate]) -> list[str]:
    """Returns notices. If this raises, every file is as it was."""
    with _locked(journal):
        notices = _undo_if_killed(workspace, journal)
        for each in updates:
            if (
                writable_path(workspace, each.path) != each.path
                or current_bytes(workspace.root, each.path) != each.old
            ):
                raise stale_edit(each.path)
        changing = [each for each in updates if each.new != each.old]
        entries = [_entry(workspace.root, each) for each in changing]
        try:
            write_atomically(
                journal, json.dumps({"version": FORMAT_VERSION, "files": entries}).encode(), new_mode=0o600
            )
        except OSError as error:
            raise unusable_state(journal.parent, error) from error
        try:
            for each in changing:
                (workspace.root / each.path).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(workspace.root / each.path, each.new)
        except OSError as error:
            _undo(workspace, journal, entries)
            raise InvalidInput(
                f"{each.path} cannot be written ({error.strerror or error}). Nothing was changed.",
                "Check its folder's permissions and the disk's free space.",
            ) from error
        journal.unlink()
    return notices


def recover(workspace: Workspace, journal: Path) -> list[str]:
    """Wait for a batch that is being written, or undo one that was killed. Returns notices."""
    with _locked(journal):
        return _undo_if_killed(workspace, journal)


def stale_edit(path: str) -> InvalidInput:
    return InvalidInput(
        f"{path} has changed since this edit was drawn up. Nothing was changed.",
        "Read it again, and edit that.",
    )


def _entry(root: Path, update: FileUpdate) -> _Entry:
    folders = [each.as_posix() for each in Path(update.path).parents if not (root / each).exists()]
    old = None if update.old is None else base64.b64encode(update.old).decode()
    return _Entry(update.path, old, digest(update.new), folders)


def _undo_if_killed(workspace: Workspace, journal: Path) -> list[str]:
    try:
        stored = json.loads(journal.read_bytes())
        version, entries = stored["version"], [_Entry(*each) for each in stored["files"]]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, KeyError, TypeError):
        version = None
    if version != FORMAT_VERSION:
        raise StateError(
            f"A batch of edits was interrupted, and its journal {journal} is damaged or from a newer m1nd.",
            "Upgrade m1nd; or check the working tree with git, and then move that file away.",
        )
    kept = _undo(workspace, journal, entries)
    return [
        f"An interrupted batch of edits was undone: {', '.join(each.path for each in entries[:10])}.",
        *kept,
    ]


def _undo(workspace: Workspace, journal: Path, entries: list[_Entry]) -> list[str]:
    notices = []
    for each in reversed(entries):
        old = None if each.old is None else base64.b64decode(each.old)
        try:
            is_restored = _restore(workspace, each, old)
        except (OSError, M1ndError):
            is_restored = False
        if not is_restored and old is not None:
            copy = journal.with_name(f"before-{os.urandom(4).hex()}-{Path(each.path).name}")
            write_atomically(copy, old, new_mode=0o600)
            notices.append(
                f"{each.path} was changed since and was left alone. Its former content is in {copy}."
            )
    journal.unlink()
    return notices


def _restore(workspace: Workspace, entry: _Entry, old: bytes | None) -> bool:
    if writable_path(workspace, entry.path) != entry.path:
        return False
    file = workspace.root / entry.path
    for leftover in file.parent.glob(f".{glob.escape(file.name)}.????????.tmp"):
        leftover.unlink()
    now = current_bytes(workspace.root, entry.path)
    if now != old and digest(now) != entry.new_digest:
        return False
    if old is None:
        file.unlink(missing_ok=True)
    elif now != old:
        write_atomically(file, old)
    for folder in entry.new_folders:
        with suppress(OSError):
            (workspace.root / folder).rmdir()
    return True


@contextmanager
def _locked(journal: Path) -> Iterator[None]:
    try:
        with FileLock(ensure_folder(journal.parent) / f"{journal.name}.lock", timeout=_WAIT_SECONDS):
            yield
    except Timeout as error:
        raise Busy(
            f"Another m1nd has been writing files for over {_WAIT_SECONDS} s.", "Try again."
        ) from error
    except OSError as error:
        raise unusable_state(journal.parent, error) from error
