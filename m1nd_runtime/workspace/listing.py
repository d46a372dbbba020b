"""The sweep: which files of a workspace count right now, and a stamp of each that shows change."""

import os
import stat
import sys
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.ignore import IgnoreRules
from m1nd_runtime.workspace.skip_rules import (
    TOOL_FOLDERS,
    Skip,
    is_build_output,
    skip_for_folder,
    skip_for_name,
)

# The coarsest file clock in use (FAT) ticks every two seconds.
CLOCK_TICK_NS = 2_100_000_000


class ListedFile(NamedTuple):
    stamp: str | None
    """Equal stamps mean equal content. It is None while the file is so new that a further edit in the
    same clock tick could leave its size and times as they are."""
    forced: bool
    """A `!` rule in .m1ndignore lifts the built-in rules for this file."""


@dataclass
class Listing:
    files: dict[str, ListedFile] = field(default_factory=dict)
    skipped: dict[str, Skip] = field(default_factory=dict)
    """Paths of folders that were not entered end in a slash."""
    git_problem: str | None = None
    linked: set[str] = field(default_factory=set)
    """Files with another hard link, through which they can change unseen by a watch on their folder."""


def stamp_of(status: os.stat_result, now_ns: int) -> str | None:
    modified, changed = status.st_mtime_ns, status.st_ctime_ns
    is_new = now_ns - changed < CLOCK_TICK_NS or abs(now_ns - modified) < CLOCK_TICK_NS
    return None if is_new else f"{status.st_size}:{modified}:{changed}:{status.st_ino}"


class _Folder(NamedTuple):
    path: str
    forced: bool = False
    skip: Skip | None = None
    is_output: bool = False


def list_workspace(
    workspace: Workspace, own_folders: Collection[Path] = (), only: Collection[str] = ()
) -> Listing:
    """`own_folders` hold m1nd's state, which is left out when it lies inside the root.

    With `only`, no other files are looked at, and a folder that is set aside may get another reason.
    """
    problem = workspace.git_problem
    known = None
    if workspace.checkout:
        try:
            known = git.list_files(workspace.root, only)
        except git.GitFailed as failure:
            problem = str(failure)
    sweep = (
        _GitSweep(workspace.root, own_folders, known) if known else _PlainSweep(workspace.root, own_folders)
    )
    sweep.listing.git_problem = problem
    return sweep.run([workspace.only_file] if workspace.only_file else only)


class _Sweep:
    """Walks the tree from the top. A subclass says which entries of a folder git would show."""

    def __init__(self, root: Path, own_folders: Collection[Path]) -> None:
        self.listing = Listing()
        self._root = root
        self._prefix = os.path.join(root, "")
        self._own_folders = {
            each.relative_to(root).as_posix() for each in own_folders if each.is_relative_to(root)
        }
        self._m1nd_rules = IgnoreRules(root, ".m1ndignore")
        self._began = time.time_ns()

    def visible(self, folder: str, entries: dict[str, os.DirEntry[str]]) -> Iterable[str]:
        raise NotImplementedError

    def is_tracked(self, path: str) -> bool:
        return False

    def foreign_repository(self, path: str, children: Collection[str]) -> Skip | None:
        raise NotImplementedError

    def run(self, only: Collection[str]) -> Listing:
        on_the_way = {"/".join(path.split("/")[: n + 1]) for path in only for n in range(path.count("/") + 1)}
        try:
            pending = [(_Folder(""), self._entries(""))]
        except OSError as error:
            raise InvalidInput(
                f"The folder {self._root} cannot be read ({error.strerror}).",
                "Check that it exists and that you may read it.",
            ) from error
        while pending:
            folder, entries = pending.pop()
            if self._m1nd_rules.file_name in entries:
                self._m1nd_rules.load(folder.path)
            for name in self.visible(folder.path, entries):
                is_wanted = not only or (f"{folder.path}/{name}" if folder.path else name) in on_the_way
                if is_wanted and (child := self._visit(folder, entries[name], entries)):
                    pending.append(child)
        return self.listing

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        with os.scandir(self._prefix + folder) as found:
            return {entry.name: entry for entry in found}

    def _visit(
        self, parent: _Folder, entry: os.DirEntry[str], siblings: Collection[str]
    ) -> tuple[_Folder, dict[str, os.DirEntry[str]]] | None:
        path = f"{parent.path}/{entry.name}" if parent.path else entry.name
        is_folder = entry.is_dir(follow_symlinks=False) and not _is_junction(entry)
        ignored = self._m1nd_rules.verdict(path, is_folder=is_folder)
        if ignored or entry.name in TOOL_FOLDERS or path in self._own_folders:
            return None
        if not path.isascii() and (shown := os.fsencode(path).decode(errors="backslashreplace")) != path:
            self.listing.skipped[shown] = Skip.BAD_NAME
            return None
        forced = parent.forced or ignored is False
        try:
            if is_folder:
                return self._enter(parent._replace(path=path, forced=forced), entry.name, siblings)
            self._add_file(parent, path, entry, forced)
        except FileNotFoundError:
            pass  # It was deleted during the sweep.
        except OSError:
            self.listing.skipped[f"{path}/" if is_folder else path] = Skip.UNREADABLE
        return None

    def _enter(
        self, folder: _Folder, name: str, siblings: Collection[str]
    ) -> tuple[_Folder, dict[str, os.DirEntry[str]]] | None:
        children = self._entries(folder.path)
        foreign = self.foreign_repository(folder.path, children)
        skip = None if folder.forced else skip_for_folder(name, children) or folder.skip
        if skip is Skip.DEPENDENCIES and self.is_tracked(folder.path):
            skip = Skip.VENDORED
        if foreign or skip is Skip.DEPENDENCIES:
            self.listing.skipped[f"{folder.path}/"] = foreign or Skip.DEPENDENCIES
            return None
        is_output = folder.is_output or is_build_output(name, siblings)
        return folder._replace(skip=skip, is_output=is_output), children

    def _add_file(self, folder: _Folder, path: str, entry: os.DirEntry[str], forced: bool) -> None:
        status = entry.stat(follow_symlinks=False)
        skip = None
        if not stat.S_ISREG(status.st_mode):
            skip = Skip.SYMLINK if stat.S_ISLNK(status.st_mode) or _is_junction(entry) else Skip.SPECIAL
        elif not forced:
            is_output = folder.is_output and not self.is_tracked(path)
            skip = folder.skip or (Skip.GENERATED if is_output else skip_for_name(entry.name))
        if skip or status.st_size > MAX_FILE_BYTES:
            self.listing.skipped[path] = skip or Skip.TOO_LARGE
            return
        self.listing.files[path] = ListedFile(stamp_of(status, self._began), forced)
        if status.st_nlink > 1:
            self.listing.linked.add(path)


class _GitSweep(_Sweep):
    def __init__(self, root: Path, own_folders: Collection[Path], known: git.GitFiles) -> None:
        super().__init__(root, own_folders)
        self._foreign = dict.fromkeys(known.submodules, Skip.SUBMODULE)
        self._foreign.update(dict.fromkeys(known.nested_repositories, Skip.NESTED_REPOSITORY))
        self._children: defaultdict[str, set[str]] = defaultdict(set)
        self._add_paths(known.tracked)
        self._tracked = {*known.tracked, *self._children}
        self._add_paths([*known.untracked, *self._foreign])

    def _add_paths(self, paths: list[str]) -> None:
        for path in paths:
            while path:
                path, _, name = path.rpartition("/")
                is_known = path in self._children
                self._children[path].add(name)
                if is_known:
                    break

    def visible(self, folder: str, entries: dict[str, os.DirEntry[str]]) -> Iterable[str]:
        known = self._children[folder]
        if known <= entries.keys():
            return known
        # On macOS and Windows git may spell a name in another case or normal form than the disk does.
        respelt = {_folded(name): name for name in known - entries.keys()}
        for name in entries.keys() - known:
            if (spelling := respelt.get(_folded(name))) and os.path.lexists(self._root / folder / spelling):
                prefix = f"{folder}/" if folder else ""
                self._respell(prefix + spelling, prefix + name)
                known.add(name)
        return known & entries.keys()

    def _respell(self, in_git: str, on_disk: str) -> None:
        for folder in [path for path in self._children if f"{path}/".startswith(f"{in_git}/")]:
            self._children[on_disk + folder[len(in_git) :]] |= self._children.pop(folder)

    def is_tracked(self, path: str) -> bool:
        return path in self._tracked

    def foreign_repository(self, path: str, children: Collection[str]) -> Skip | None:
        return self._foreign.get(path)


class _PlainSweep(_Sweep):
    def __init__(self, root: Path, own_folders: Collection[Path]) -> None:
        super().__init__(root, own_folders)
        self._git_rules = IgnoreRules(root, ".gitignore")

    def visible(self, folder: str, entries: dict[str, os.DirEntry[str]]) -> Iterable[str]:
        if self._git_rules.file_name in entries:
            self._git_rules.load(folder)
        prefix = f"{folder}/" if folder else ""
        return [
            name
            for name, entry in entries.items()
            if not self._git_rules.verdict(prefix + name, is_folder=entry.is_dir(follow_symlinks=False))
        ]

    def foreign_repository(self, path: str, children: Collection[str]) -> Skip | None:
        return Skip.NESTED_REPOSITORY if ".git" in children else None


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other kind of link to a folder."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _folded(name: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFC", name).casefold()
