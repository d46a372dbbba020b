"""The context of one call. Every tool is handed one.

    Call(runtime).run(lambda call: call.snapshot.node_count)

A call's first use of `snapshot` brings the index up to date, and the rest of the call sees those same files.
"""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

from m1nd_runtime.errors import InvalidInput, StateError, WrongWorkspace
from m1nd_runtime.index.index import IndexRebuilt
from m1nd_runtime.index.report import OnProgress, Progress
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.runtime.caller import Caller
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.build_version import READ_ONLY_VARIABLE

T = TypeVar("T")
_RETRIES = 2


class Call:
    def __init__(
        self,
        runtime: Runtime,
        caller: Caller | None = None,
        *,
        on_progress: OnProgress = lambda progress: None,
        is_cancelled: Callable[[], bool] = lambda: False,
        defers_long_updates: bool = False,
    ) -> None:
        self.runtime = runtime
        self.workspace = runtime.workspace
        self.caller = caller or Caller()
        self.on_progress = on_progress
        self.is_cancelled = is_cancelled
        self.defers_long_updates = defers_long_updates
        self.graph_size: dict[str, int] | None = None
        """The size and generation of the graph that the call saw, if it read the index."""
        self._notices: list[str] = []
        self._resources = ExitStack()
        self._snapshot: Snapshot | None = None
        self._others: dict[Workspace, Call] = {}
        self._may_repeat = True

    def run(self, work: Callable[["Call"], T]) -> T:
        """Do the call's work. A question starts over if the index has to be rebuilt under it."""
        self.runtime.follow_project()
        retries = _RETRIES
        while True:
            try:
                with self._resources:
                    return work(self)
            except IndexRebuilt:
                if not (retries and self._may_repeat):
                    raise
                retries -= 1
            finally:
                self._snapshot, self._others = None, {}
                # Work that repeats in the background must not pile up the same notice.
                unheard = [*self.runtime.unheard_notices, *self._notices]
                self.runtime.unheard_notices, self._notices = list(dict.fromkeys(unheard)), []

    @property
    def snapshot(self) -> Snapshot:
        if self._snapshot is None:
            self._snapshot = self._open_index(self._resources)
        return self._snapshot

    def catch_up(self) -> None:
        """Bring the index up to date, and leave the call free to see later changes too."""
        if self._snapshot is None:
            with ExitStack() as resources:
                self._open_index(resources)

    def release_snapshot(self) -> None:
        """Let the next use of `snapshot` see the files as they are by then."""
        self._resources.close()
        self._snapshot, self._others = None, {}

    def prepare_to_write(self) -> None:
        """A server repeats a call that meets a long update, so a write gets that over with first."""
        self.catch_up()
        self.defers_long_updates = False

    def _open_index(self, resources: ExitStack) -> Snapshot:
        self.check_binding()
        self._undo_interrupted_edits()
        snapshot = resources.enter_context(self.runtime.index.open(self))
        self.graph_size = {
            "node_count": snapshot.node_count,
            "edge_count": snapshot.edge_count,
            "graph_generation": snapshot.generation,
        }
        return snapshot

    def _undo_interrupted_edits(self) -> None:
        try:
            if not os.path.exists(self.runtime.journal):
                return
        except StateError:
            return
        if not self.runtime.may_store:
            self.notify("A batch of edits is unfinished. A m1nd that is not read-only will undo it.")
            return
        from m1nd_runtime.workspace.journal import recover

        self._notices += recover(self.workspace, self.runtime.journal)

    def beside(self, workspace: Workspace) -> "Call":
        """This call's part in another worktree or repository. It ends with this call."""
        if workspace == self.workspace:
            return self
        if workspace not in self._others:
            other = Call(self.runtime.beside(workspace), on_progress=self.on_progress)
            other._resources = self._resources
            self._others[workspace] = other
        return self._others[workspace]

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
        """Every write begins here. From now on the call is not repeated, since it might write twice."""
        if self.runtime.read_only:
            raise InvalidInput(
                f"{what} changes stored data or files, and this m1nd is read-only.",
                f"Use one that was started without --read-only and {READ_ONLY_VARIABLE}.",
            )
        self._may_repeat = False

    def report(self, phase: str, done: int = 0, total: int = 0) -> None:
        """Tell the caller how far long work is. If the call was cancelled, it ends here."""
        self.on_progress(Progress(phase, done, total))

    def notify(self, notice: str) -> None:
        """Add a line to the `notices` of the reply."""
        self._notices.append(notice)

    def take_notices(self) -> list[str]:
        """Hand out, once, what the user should hear of: this call's notices, after any that waited."""
        own, self._notices = self._notices, []
        return [*self.runtime.take_notices(), *own]
