"""The Runtime: one workspace with the state that outlasts a call."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

from m1nd_runtime.errors import StateError
from m1nd_runtime.index.index import Index
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.build_version import READ_ONLY_VARIABLE, is_on
from m1nd_runtime.workspace.state.folders import RUNTIME_DIR_VARIABLE, StateFolders, is_read_only, path_key
from m1nd_runtime.workspace.state.projects import Identity, ProjectRegistry, unregistered_id
from m1nd_runtime.workspace.state.untracked import keep_from_git, state_in

T = TypeVar("T")


class Runtime:
    def __init__(
        self,
        root: str | Path | Workspace,
        *,
        runtime_dir: str | Path | None = None,
        read_only: bool = False,
        stays_warm: bool = False,
    ) -> None:
        """Binding touches nothing on disk; state is made by the first call that needs it.

        A runtime that `stays_warm` watches its files instead of sweeping them, and must be released.
        """
        self.workspace = root if isinstance(root, Workspace) else Workspace.at(root)
        self.read_only = read_only or is_on(READ_ONLY_VARIABLE)
        """The user's data and files must not change. The index is a cache, and is kept current."""
        self.unheard_notices: list[str] = []
        """Notices that no reply has carried yet, such as those of background work."""
        self._stays_warm = stays_warm
        self.user_folders = StateFolders.for_user()
        self.registry = ProjectRegistry(self.user_folders.data)
        self._runtime_dir = runtime_dir or os.environ.get(RUNTIME_DIR_VARIABLE)
        self._identity: Identity | None = None
        self._identity_stamp: list[str] = []
        self._told: str | None = None
        self._kept: dict[Callable[[Runtime], object], object] = {}

    @property
    def project_id(self) -> str:
        if self.workspace.refusal:
            raise self.workspace.refusal
        return (self._identity or self._identify()).project

    def _identify(self) -> Identity:
        stamp = self.registry.stamp(self.workspace)
        self._identity = self.registry.identify(self.workspace)
        self._identity_stamp = stamp
        return self._identity

    def follow_project(self) -> None:
        """A server outlives a change of remote, `m1nd project link`, and even the checkout at its path."""
        former = self._identity
        if former is None:
            return
        is_settled = former.is_recorded or self.registry.is_read_only()
        if is_settled and self._identity_stamp == self.registry.stamp(self.workspace):
            return
        self._identity = None
        with suppress(StateError, OSError):
            if self._identify().project == former.project:
                return
        self.release()
        for name in ("folders", "journal"):
            self.__dict__.pop(name, None)

    @property
    def has_own_folder(self) -> bool:
        """Whether its state is in a runtime folder, and not where the registry says."""
        return bool(self._runtime_dir)

    @cached_property
    def folders(self) -> StateFolders:
        """This project's own state folders."""
        if not self._runtime_dir:
            return self.user_folders.of_project(self.project_id)
        folders = StateFolders.under(self._runtime_dir)
        for folder in (folders.cache, folders.data):
            keep_from_git(folder, None if self.workspace.refusal else self.workspace.root)
        return folders

    @property
    def may_store(self) -> bool:
        """Whether a question may do its bookkeeping, such as counting a recall."""
        return not self.read_only and not is_read_only(self.folders.data)

    @cached_property
    def index(self) -> Index:
        try:
            folders = self.folders
        except StateError as error:
            # The index is only a cache, so questions about code need not wait for the registry's repair.
            folders = self.user_folders.of_project(unregistered_id(self.workspace))
            self.unheard_notices.append(str(error))
        own = [self.user_folders, *([folders] if self._runtime_dir else [])]
        root = self.workspace.root
        inside = [folder for each in own for folder in (each.cache, each.data) if folder.is_relative_to(root)]
        for folder in [] if self.workspace.refusal else inside:
            keep_from_git(folder, root)
        excluded = tuple(path for folder in inside for path in state_in(folder))
        index = Index(
            self.workspace,
            folders.cache,
            excluded,
            read_only_cache=folders.read_only_cache,
        )
        if self._stays_warm:
            from m1nd_runtime.index.snapshot_cache import SnapshotCache
            from m1nd_runtime.workspace.watcher import Watcher

            index.snapshot_cache = SnapshotCache(Watcher(self.workspace, excluded))
        return index

    @cached_property
    def journal(self) -> Path:
        """It exists only while a batch of edits is being written to this worktree, or if one was killed."""
        return self.folders.data / "writes" / f"{path_key(self.workspace.root)}.json"

    def beside(self, workspace: Workspace) -> "Runtime":
        """A runtime with the same settings for another worktree or repository."""
        return Runtime(workspace, runtime_dir=self._runtime_dir, read_only=self.read_only)

    def keep(self, make: Callable[["Runtime"], T]) -> T:
        """The one object that `make` builds for this runtime, such as an open store or a warm graph.

        `make` is the key, so it must be a function or class of a module, never a lambda. A runtime serves
        one call at a time, on one thread. An idle server calls `release`; the next use builds anew.
        """
        if make not in self._kept:
            self._kept[make] = make(self)
        return cast(T, self._kept[make])

    def release(self) -> None:
        """Let go of all that is kept, closing whatever has a `close`."""
        while self._kept:
            _, kept = self._kept.popitem()
            if close := getattr(kept, "close", None):
                close()
        if (index := self.__dict__.pop("index", None)) and index.snapshot_cache:
            index.snapshot_cache.close()

    def take_notices(self, *, in_background: bool = False) -> list[str]:
        """What the user should hear of, such as a rebuilt index. Each is handed out once.

        That the folder has taken over a project stays in the registry until somebody is there to hear it.
        """
        notices, self.unheard_notices = self.unheard_notices, []
        identity = self._identity
        if identity and identity.notice and identity.notice != self._told and not in_background:
            self._told = identity.notice
            self.registry.mark_told(identity)
            notices.insert(0, identity.notice)
        return notices
