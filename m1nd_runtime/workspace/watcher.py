"""A listing that stays current without a look at every file.

An edit of a listed file costs one stat. Whatever could change *which* files count costs a sweep, so that
the rules for that live in `listing.py` alone; for a few files that come or go, a sweep of just those.
"""

import errno
import os
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace import inotify
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.listing import Listing, list_workspace, stamp_of
from m1nd_runtime.workspace.skip_rules import MARKER_FILES, SEARCHABLE, TOOL_FOLDERS, Skip
from m1nd_runtime.workspace.watches import RULE_FILES, stamp_of_input, unwatched_inputs, watch_folders

RESWEEP_SECONDS = 120.0
"""A call sweeps anyway after this long, for the writes that inotify misses: through a mapping that stays
open, or through a hard link made since the last sweep."""

_MOST_FILES_RELISTED = 50
_SKIPS_THAT_A_WRITE_LIFTS = (Skip.TOO_LARGE, Skip.UNREADABLE)


class Watcher:
    def __init__(self, workspace: Workspace, own_folders: Collection[Path] = ()) -> None:
        self.version = 0
        """Equal versions mean equal files."""
        self.changed: set[str] = set()
        """The files that have come, gone or got another stamp. Whoever has dealt with them empties it."""
        self.sweeps = 0
        self.problem: str | None = None
        """Why every call sweeps, if it does."""
        self._workspace = workspace
        self._own_folders = own_folders
        self._prefix = os.path.join(workspace.root, "")
        self._listing = Listing()
        self._folders: dict[int, str] = {}
        self._touched: set[str] = set()
        self._relinked: set[str] = set()
        self._unstamped: set[str] = set()
        self._needs_sweep = self._needs_watches = True
        self._swept_at = 0.0
        self._unwatched: dict[str, object] = {}
        self._inotify: inotify.Inotify | None = None
        try:
            self._inotify = inotify.Inotify()
            if kind := inotify.unwatchable_mount(workspace.root):
                raise OSError(f"a {kind} mount does not report its changes")
        except OSError as error:
            self._give_up(error)

    def poll(self) -> int:
        """Take in all that has happened until now, and return the version."""
        if self._inotify is None or time.monotonic() - self._swept_at > RESWEEP_SECONDS:
            self._needs_sweep = self._needs_watches = True
        if self._inotify:
            self._take_events(self._inotify)
        if not self._needs_sweep and any(
            stamp_of_input(path) != mark for path, mark in self._unwatched.items()
        ):
            self._needs_sweep = self._needs_watches = True
        if not self._needs_sweep:
            for path in self._listing.linked - self._touched:
                self._restamp(path, only_if_changed=True)
            for path in self._touched:
                self._restamp(path)
        if self._relinked and not self._needs_sweep:
            self._needs_sweep = not self._relist(self._relinked)
        self._touched, self._relinked = set(), set()
        if self._needs_sweep:
            self._sweep()
        return self.version

    @property
    def descriptor(self) -> int | None:
        """The descriptor is readable when there may be something to poll. None means only a sweep tells."""
        return self._inotify.descriptor if self._inotify else None

    @property
    def is_settled(self) -> bool:
        """Whether the descriptor will tell of all that the last poll did not see."""
        return not self._needs_sweep

    def listing(self) -> Listing:
        """The listing as of the last `poll`."""
        # Files that were too new for a stamp may have one by now, which spares the index reading them.
        for path in list(self._unstamped):
            with suppress(OSError):
                if stamp := stamp_of(os.lstat(self._prefix + path), time.time_ns()):
                    self._set_stamp(path, stamp)
        return self._listing

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
            self._inotify = None

    def _take_events(self, source: inotify.Inotify) -> None:
        born: dict[str, bool] = {}
        for watch, mask, name in source.drain():
            folder = self._folders.get(watch)
            if mask & inotify.OVERFLOW:
                self._needs_sweep = self._needs_watches = True
            elif folder is None or (name in TOOL_FOLDERS and name != ".git"):
                continue
            elif not name or mask & inotify.IS_FOLDER or name in (*RULE_FILES, ".git"):
                self._needs_sweep = self._needs_watches = True
            elif (path := folder + name) in self._listing.files:
                self._touched.add(path)
            elif mask & inotify.RELINKED:
                born.setdefault(path, bool(mask & inotify.CREATED) and path not in self._listing.skipped)
            elif skip := self._listing.skipped.get(path):
                # The file is not indexed, but a server remembers what it found when it searched there.
                self.version += skip in SEARCHABLE
                self._needs_sweep = self._needs_sweep or skip in _SKIPS_THAT_A_WRITE_LIFTS
        # An editor's temporary file, made and renamed away since the last call, changes nothing.
        self._relinked.update(
            path for path, is_new in born.items() if not is_new or os.path.lexists(self._prefix + path)
        )

    def _restamp(self, path: str, *, only_if_changed: bool = False) -> None:
        try:
            status = os.lstat(self._prefix + path)
        except OSError:
            status = None
        if status is None or not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            self._relinked.add(path)
            return
        listed, stamp = self._listing.files[path], stamp_of(status, time.time_ns())
        if not only_if_changed or stamp is None or stamp != listed.stamp:
            self._set_stamp(path, stamp)
            self.version += 1
        if status.st_nlink > 1 and not only_if_changed:
            self._listing.linked.add(path)

    def _relist(self, paths: set[str]) -> bool:
        """Returns False if it takes a whole sweep to tell what these files' coming or going means."""
        listing, places = self._listing, [path.rpartition("/") for path in paths]
        if len(paths) > _MOST_FILES_RELISTED or self._workspace.only_file or not "".join(paths).isprintable():
            return False
        if any(name in MARKER_FILES or f"{folder}/" in listing.skipped for folder, _, name in places):
            return False
        found = list_workspace(self._workspace, self._own_folders, paths)
        if found.git_problem != listing.git_problem or not {*found.files, *found.skipped} <= paths:
            return False
        skipped = {path: why for path, why in listing.skipped.items() if path not in paths} | found.skipped
        affected = found.files.keys() | (paths & listing.files.keys())
        self.version += bool(affected or found.skipped or skipped != listing.skipped)
        for path in affected:
            listing.files.pop(path, None)
        listing.files.update(found.files)
        listing.skipped, listing.linked = skipped, listing.linked - paths | found.linked
        self.changed |= affected
        self._unstamped -= affected
        self._unstamped.update(path for path, listed in found.files.items() if listed.stamp is None)
        return True

    def _set_stamp(self, path: str, stamp: str | None) -> None:
        self._listing.files[path] = self._listing.files[path]._replace(stamp=stamp)
        self.changed.add(path)
        if stamp is None:
            self._unstamped.add(path)
        else:
            self._unstamped.discard(path)

    def _sweep(self) -> None:
        self.sweeps += 1
        if self._inotify and self._needs_watches:
            self._unwatched = {path: stamp_of_input(path) for path in unwatched_inputs(self._workspace)}
        before, self._listing = self._listing, list_workspace(self._workspace, self._own_folders)
        # A sweep that finds nothing new, as after `git status`, must not cost the server its warm memos.
        if before != self._listing or self._unstamped:
            self.version += 1
            self.changed.update(self._unstamped, dict(before.files.items() ^ self._listing.files.items()))
        self._unstamped = {path for path, listed in self._listing.files.items() if listed.stamp is None}
        self._swept_at = time.monotonic()
        has_new_watches = False
        if self._inotify and (
            self._needs_watches or _closed_folders(before) != _closed_folders(self._listing)
        ):
            try:
                has_new_watches = self._watch_folders(self._inotify)
            except OSError as error:
                self._give_up(error)
        # What happened in a folder between the sweep and its watch is unknown, so the next call sweeps too.
        self._needs_sweep = has_new_watches or self._listing.git_problem != self._workspace.git_problem
        self._needs_watches = False

    def _watch_folders(self, source: inotify.Inotify) -> bool:
        """Returns whether any of the watches is new."""
        folders = watch_folders(source, self._workspace, self._listing, self._own_folders)
        for watch in self._folders.keys() - folders.keys():
            source.remove(watch)
        has_new = bool(folders.keys() - self._folders.keys())
        self._folders = folders
        return has_new

    def _give_up(self, error: OSError) -> None:
        limit = {errno.ENOSPC: "max_user_watches", errno.EMFILE: "max_user_instances"}.get(error.errno or 0)
        self.problem = f"the limit fs.inotify.{limit} is reached" if limit else str(error)
        self.close()


def _closed_folders(listing: Listing) -> set[str]:
    return {path for path in listing.skipped if path.endswith("/")}
