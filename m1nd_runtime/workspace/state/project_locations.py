"""Recognising a project by its location: git's common directory, or the folder where there is no git.

Paths and inodes get reused, folders get moved, and clients of one starter share a history. So a folder is
known by its marks (inode and time of birth), and a new folder takes over a recorded location only if that is
gone and the evidence is clear.
"""

import hashlib
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.inode import change_stamp, inode_mark

if TYPE_CHECKING:
    from m1nd_runtime.workspace.remotes import Remotes

_NAMES_KEPT = 200
NO_REMOTE = ""


class ProjectLocation(NamedTuple):
    id: int | None
    project: str
    path: bytes | None
    """The path is None once another folder has taken the path, or has succeeded this one."""
    folder_mark: str | None
    git_mark: str | None
    root_commit: str | None
    names: bytes
    last_path: bytes | None
    remote: str | None
    """Only a digest is kept, so that no credential is stored. It is None if m1nd has never looked."""
    other_remotes: str
    """Digests of the remotes that may be the checkout's real home, if `remote` is only where it came from."""
    head: str | None
    """The last commit seen. It is followed only where there is no remote."""
    stamp: str | None
    """While the stamp stays the same, none of the fields above has changed."""
    is_succeeded: bool
    notice: str | None
    """What the user has yet to be told."""

    @property
    def folder(self) -> Path:
        return Path(os.fsdecode(self.last_path or b""))


class ObservedLocation:
    """What can be observed of a workspace, to compare with the recorded locations."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._top = workspace.checkout.top if workspace.checkout else workspace.root
        self._common_dir = common_dir = workspace.checkout.common_dir if workspace.checkout else None
        # Naming `repo/.git` by `repo` lets a plain folder keep its project through `git init`.
        is_main = common_dir and common_dir.name == ".git"
        self.folder = common_dir.parent if common_dir and is_main else common_dir or workspace.root
        self.path = os.fsencode(self.folder)
        self._folder_mark = inode_mark(self.folder)
        self._git_mark = _git_mark(common_dir) if common_dir else None

    def is_as_recorded(self, location: ProjectLocation) -> bool:
        """This is the usual case, which takes a few stats and does not run git."""
        return (
            location.folder_mark == self._folder_mark
            and (self._common_dir is None or location.git_mark == self._git_mark)
            and location.stamp == self._stamp(location.remote, location.root_commit)
        )

    def is_same_folder(self, location: ProjectLocation) -> bool:
        """Whether this is the very folder that was recorded, wherever it is now and whatever its remote."""
        if self._git_mark and location.git_mark:
            return self._git_mark == location.git_mark
        if self._folder_mark and location.folder_mark:
            # A plain folder that was emptied and then cloned into has only its inode left.
            is_refilled = self._common_dir and location.names and not self._has_names_of(location)
            return self._folder_mark == location.folder_mark and not is_refilled
        # This file system has no marks, so the path must do unless something speaks against it.
        return (
            location.path == self.path
            and not (self._folder_mark or location.folder_mark)
            and (location.root_commit is None or location.root_commit == git.root_commit(self._top))
            and location.remote in (None, NO_REMOTE, self._remote)
        )

    def may_succeed(self, location: ProjectLocation) -> bool:
        """Whether this is clearly a new clone or copy of the recorded folder."""
        if location.remote is None or location.remote != self._remote:
            return False
        if location.remote != NO_REMOTE:
            return self._other_remotes.issuperset(location.other_remotes.split())
        if location.head:
            # Clients of one starter share its root commit, but not each other's work.
            return self._common_dir is not None and git.has_commit(self._top, location.head)
        # With no history to go by, only a copy that kept the files' times counts, at the same path.
        is_copy = location.last_path == self.path and location.stamp == self._stamp(NO_REMOTE, None)
        return is_copy and bool(location.names)

    def resembles(self, location: ProjectLocation) -> bool:
        """Whether this may be the recorded project, which only the user can tell."""
        if self._remote and self._remote in (location.remote, *location.other_remotes.split()):
            return True
        if self._root_commit and self._root_commit == location.root_commit:
            return True
        if self._folder_mark and self._folder_mark == location.folder_mark:
            return True
        # A shallow clone does not show its root. Before remotes were recorded, a false one was stored for it.
        is_unrelated = self._root_commit and location.root_commit and location.remote is not None
        is_namesake = location.folder.name == self.folder.name
        return is_namesake and not is_unrelated and (location.last_path == self.path or is_gone(location))

    def distance_to(self, location: ProjectLocation) -> tuple[bool, ...]:
        """Orders the recorded locations that this resembles."""
        has_remote = bool(self._remote) and location.remote == self._remote
        return not has_remote, location.last_path != self.path, location.folder.name != self.folder.name

    def as_record(self, project: str, former: ProjectLocation | None) -> ProjectLocation:
        """The row for this place. `former` is the row that the same folder had."""
        known = former or ProjectLocation(
            id=None,
            project=project,
            path=None,
            folder_mark=None,
            git_mark=None,
            root_commit=None,
            names=b"",
            last_path=None,
            remote=None,
            other_remotes="",
            head=None,
            stamp=None,
            is_succeeded=False,
            notice=None,
        )
        # The stamp is taken first, so that a change made while git is being asked shows on the next call.
        stamps = [self._git_stamp(follows_head=each) for each in (False, True)]
        if self._remotes is not None:
            # Finding the root commit walks the whole history, so it is done once.
            root_commit = None if self._is_shallow else known.root_commit or self._root_commit
            known = known._replace(
                root_commit=root_commit,
                remote=self._remote,
                other_remotes=" ".join(sorted(self._possible_homes())),
                head=None if self._remote else git.head_commit(self.folder) or git.head_commit(self._top),
            )
        elif known.git_mark is None:
            known = known._replace(remote=self._remote)
        stamp = stamps[_follows_head(known.remote, known.root_commit)] or self._contents_stamp
        return known._replace(
            project=project,
            path=self.path,
            last_path=self.path,
            folder_mark=self._folder_mark,
            git_mark=self._git_mark or known.git_mark,
            names=b"" if self._common_dir else b"/".join(self._entries),
            # If git failed, it is asked again next time.
            stamp="" if self._common_dir and self._remotes is None else stamp,
            is_succeeded=False,
        )

    def _stamp(self, remote: str | None, root_commit: str | None) -> str:
        return self._git_stamp(follows_head=_follows_head(remote, root_commit)) or self._contents_stamp

    def _git_stamp(self, *, follows_head: bool) -> str | None:
        if self._common_dir is None:
            return None
        config = change_stamp(self._common_dir / "config")
        return f"{config} {change_stamp(self._common_dir / 'logs' / 'HEAD') if follows_head else ''}"

    @cached_property
    def _contents_stamp(self) -> str:
        return _digest(repr(list(self._entries.items())))

    @cached_property
    def _entries(self) -> dict[bytes, int]:
        """The folder's first entries, each with the time of its last change."""
        found = {}
        with suppress(OSError):
            for name in sorted(os.listdir(self.path))[:_NAMES_KEPT]:
                with suppress(OSError):
                    found[name] = os.lstat(os.path.join(self.path, name)).st_mtime_ns
        return found

    def _has_names_of(self, location: ProjectLocation) -> bool:
        before = set(location.names.split(b"/"))
        return not self._remote or 2 * len(before & self._entries.keys()) > len(before)

    @cached_property
    def _is_shallow(self) -> bool:
        return self._common_dir is not None and os.path.exists(self._common_dir / "shallow")

    @cached_property
    def _root_commit(self) -> str | None:
        return git.root_commit(self._top) if self._common_dir and not self._is_shallow else None

    @cached_property
    def _remotes(self) -> "Remotes | None":
        from m1nd_runtime.workspace.remotes import read_remotes

        with suppress(git.GitFailed):
            return read_remotes(self._top) if self._common_dir else None
        return None

    @cached_property
    def _remote(self) -> str | None:
        """The main remote's digest, or None where git would not say."""
        if self._remotes is None:
            return None if self._common_dir or self._workspace.git_problem else NO_REMOTE
        return _digest(self._remotes.main) if self._remotes.main else NO_REMOTE

    @property
    def _other_remotes(self) -> set[str]:
        return {_digest(each) for each in self._remotes.others} if self._remotes else set()

    def _possible_homes(self) -> set[str]:
        """A client that keeps the starter as `origin` has its own repository under another name."""
        from m1nd_runtime.workspace.remotes import cloned_from

        assert self._common_dir
        assert self._remotes
        is_repointed = cloned_from(self._common_dir) not in (None, self._remotes.main)
        return set() if is_repointed else self._other_remotes


def is_gone(location: ProjectLocation) -> bool:
    """Whether the folder is neither at its path nor renamed beside it. Being out of reach does not count."""
    if location.last_path is None:
        return True
    if location.folder_mark is None and location.git_mark is None:
        return location.path is None or not os.path.isdir(location.path)
    try:
        if _is_at(location, location.folder):
            return False
        inode = (location.folder_mark or "").partition(":")[0]
        with os.scandir(location.folder.parent) as beside:
            return not any(str(each.inode()) == inode and _is_at(location, Path(each)) for each in beside)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def _is_at(location: ProjectLocation, folder: Path) -> bool:
    with suppress(FileNotFoundError, NotADirectoryError):
        if location.git_mark and os.path.isdir(folder / ".git"):
            return _git_mark(folder / ".git") == location.git_mark
        mark = inode_mark(folder) or _git_mark(folder)
        return mark is not None and mark in (location.folder_mark, location.git_mark)
    return False


def _git_mark(common_dir: Path) -> str | None:
    """Where folders have no time of birth, that of a file which git writes only once stands in."""
    if mark := inode_mark(common_dir):
        return mark
    with suppress(OSError):
        return f"{os.stat(common_dir).st_ino}:{os.stat(common_dir / 'description').st_mtime_ns}"
    return None


def _follows_head(remote: str | None, root_commit: str | None) -> bool:
    return not (remote and root_commit)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
