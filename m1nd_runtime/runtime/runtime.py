"""The Runtime: one workspace with its state. Every tool is handed one."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

from m1nd_runtime.errors import InvalidInput, StateError, WrongWorkspace
from m1nd_runtime.index.index import Index
from m1nd_runtime.index.report import OnProgress, Progress
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.runtime.caller import Caller
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.pinning import READ_ONLY_VARIABLE, is_on
from m1nd_runtime.workspace.projects import Identity, ProjectRegistry, unregistered_id
from m1nd_runtime.workspace.state import RUNTIME_DIR_VARIABLE, StateFolders, is_read_only, path_key
from m1nd_runtime.workspace.untracked import keep_from_git, state_in

T = TypeVar("T")


class Runtime:
    def __init__(
        self,
        root: str | Path | Workspace,
        *,
        runtime_dir: str | Path | None = None,
        on_progress: OnProgress = lambda progress: None,
        read_only: bool = False,
        stays_warm: bool = False,
    ) -> None:
        """Binding touches nothing on disk; state is made by the first call that needs it.

        A runtime that `stays_warm` watches its files instead of sweeping them, and must be released.
        """
        self.workspace = root if isinstance(root, Workspace) else Workspace.at(root)
        self.read_only = read_only or is_on(READ_ONLY_VARIABLE)
        """The user's data and files must not change. The index is a cache, and is kept current."""
        self.caller = Caller()
        self.before_long_update: Callable[[], None] | None = None
        self.last_graph: dict[str, int] | None = None
        """The size and generation of the graph that the last read saw."""
        self._stays_warm = stays_warm
        self.user_folders = StateFolders.for_user()
        self.registry = ProjectRegistry(self.user_folders.data)
        self._runtime_dir = runtime_dir or os.environ.get(RUNTIME_DIR_VARIABLE)
        self._on_progress = on_progress
        self._notices: list[str] = []
        self._identity: Identity | None = None
        self._identity_stamp: list[str] = []
        self._told: str | None = None
        self._held: Snapshot | None = None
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
        if former is None or self._held:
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
            self._notices.append(str(error))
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
            self._on_progress,
            self._notices.append,
            read_only_cache=folders.read_only_cache,
        )
        if self._stays_warm:
            from m1nd_runtime.index.snapshot_cache import SnapshotCache
            from m1nd_runtime.workspace.watcher import Watcher

            index.warmth = SnapshotCache(
                Watcher(self.workspace, excluded), lambda: self.caller.is_cancelled()
            )
        return index

    def read(self, answer: Callable[[Snapshot], T]) -> T:
        self.check_binding()
        if self._held:
            return answer(self._held)
        self._settle_writes()
        self.index.before_long_update = self.before_long_update
        return self.index.read(lambda snapshot: self._holding(snapshot, answer))

    def catch_up(self) -> None:
        """Bring the index up to date. A server may run a call again from here, so do it before writing."""
        self.read(lambda snapshot: None)

    @cached_property
    def journal(self) -> Path:
        """It exists only while a batch of edits is being written to this worktree, or if one was killed."""
        return self.folders.data / "writes" / f"{path_key(self.workspace.root)}.json"

    def _settle_writes(self) -> None:
        try:
            if not os.path.exists(self.journal):
                return
        except StateError:
            return
        if not self.may_store:
            self.notify("A batch of edits is unfinished. A m1nd that is not read-only will undo it.")
            return
        from m1nd_runtime.workspace.journal import recover

        self._notices += recover(self.workspace, self.journal)

    def _holding(self, snapshot: Snapshot, answer: Callable[[Snapshot], T]) -> T:
        """A read within a read sees the same files."""
        self._held = snapshot
        self.last_graph = {
            "node_count": snapshot.node_count,
            "edge_count": snapshot.edge_count,
            "graph_generation": snapshot.generation,
        }
        try:
            return answer(snapshot)
        finally:
            self._held = None

    def check_binding(self) -> None:
        """Raise if an answer from here would not be about the caller's project."""
        if self.workspace.refusal:
            raise self.workspace.refusal
        if self.caller.elsewhere:
            raise WrongWorkspace(
                f"This owner serves {self.workspace.root}, but you work in {self.caller.elsewhere}.",
                "Attach to that project's own owner, or run m1nd-mcp without --attach. To ask about the"
                " owner's project all the same, pass its folder as `root`.",
            )

    def check_writable(self, what: str) -> None:
        if self.read_only:
            raise InvalidInput(
                f"{what} changes stored data or files, and this m1nd is read-only.",
                f"Use one that was started without --read-only and {READ_ONLY_VARIABLE}.",
            )

    def beside(self, workspace: Workspace) -> "Runtime":
        """A runtime like this one for another worktree."""
        if workspace == self.workspace:
            return self
        return Runtime(
            workspace, runtime_dir=self._runtime_dir, on_progress=self._on_progress, read_only=self.read_only
        )

    def report(self, phase: str, done: int = 0, total: int = 0) -> None:
        """Tell the caller how far long work is. If the call was cancelled, it ends here."""
        self._on_progress(Progress(phase, done, total))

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
        if (index := self.__dict__.pop("index", None)) and index.warmth:
            index.warmth.close()

    def notify(self, notice: str) -> None:
        """Add a line to the `notices` of the reply that is being made."""
        self._notices.append(notice)

    def take_notices(self, *, in_background: bool = False) -> list[str]:
        """What the user should hear of, such as a rebuilt index. Each is handed out once.

        That the folder has taken over a project stays in the registry until somebody is there to hear it.
        """
        notices = self._notices[:]
        self._notices.clear()
        identity = self._identity
        if identity and identity.notice and identity.notice != self._told and not in_background:
            self._told = identity.notice
            self.registry.mark_told(identity)
            notices.insert(0, identity.notice)
        return notices
