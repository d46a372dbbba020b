"""One worktree in a server: its runtime, the thread that runs its calls, and its long index updates."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from m1nd_runtime.errors import NotFound
from m1nd_runtime.index.report import IndexChanges, Progress
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.workspace.binding import Workspace

T = TypeVar("T")

# Snapshots that an edit has outdated lie in reference cycles, which the collector reaches only late.
_CALLS_BETWEEN_TIDYING = 100


class Cancelled(BaseException):
    """It is no `Exception`, so that no tool's own error handling can swallow it."""


@dataclass
class LaneJob:
    progress: Progress | None = None
    is_cancelled: bool = False
    must_finish: bool = False
    """It has begun to write."""

    def report(self, progress: Progress) -> None:
        self.progress = progress
        if self.should_stop():
            raise Cancelled

    def should_stop(self) -> bool:
        return self.is_cancelled and not self.must_finish


@dataclass
class Build:
    job: LaneJob = field(default_factory=lambda: LaneJob(Progress("Listing files", 0, 0)))
    done: "Future[tuple[IndexChanges, list[str]]]" = field(default_factory=Future)
    """Its result is what it changed, and the notices that it gave."""
    wanted_by: int = 0


class Lane:
    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self.workspace = workspace
        self.build: Build | None = None
        self._settings = settings
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="m1nd-lane")
        self._runtime: Runtime | None = None
        self._identity: object = None
        self._job = LaneJob()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._calls = 0
        self._finished = 0

    def run(self, job: LaneJob, work: Callable[[Runtime], T]) -> "asyncio.Future[T]":
        """Calls take turns. Cancelling the future drops one that has not had its turn."""

        def take_turn() -> T:
            self._job = job
            try:
                return work(self._current_runtime())
            except SystemExit as error:
                # Left as it is, it would stop the event loop.
                raise RuntimeError(f"SystemExit({error.code})") from error

        if self._idle_timer:
            self._idle_timer.cancel()
        self._calls += 1
        future = asyncio.wrap_future(self._thread.submit(take_turn))
        future.add_done_callback(self._after_call)
        return future

    def afterwards(self, work: Callable[[Runtime], None]) -> None:
        """Bookkeeping about the last call, which its reply does not wait for.

        It is no call of its own. That would identify the project anew while the checkout may be changing.
        """
        self._thread.submit(lambda: work(self._runtime) if self._runtime else None)

    def start_build(self) -> Build:
        """Update the index on a thread of its own, so that the lane stays free and no caller has to stay."""
        if self.build and not self.build.done.done() and not self.build.job.is_cancelled:
            return self.build
        build = self.build = Build()
        build.done.set_running_or_notify_cancel()

        def update() -> None:
            try:
                runtime = Runtime(replace(self.workspace), runtime_dir=self._settings.runtime_dir)
                changes = Call(runtime, on_progress=build.job.report).run(lambda call: call.snapshot.changes)
                notices = runtime.take_notices(in_background=True)
                _give_memory_back()
                build.done.set_result((changes, notices))
            except BaseException as error:
                build.done.set_exception(error)

        threading.Thread(target=update, name="m1nd-build", daemon=True).start()
        return build

    @property
    def is_warm(self) -> bool:
        return self._runtime is not None

    def close(self) -> "Future[None]":
        """Done when the calls that are under way are, and the stores are closed."""
        for job in (self._job, *([self.build.job] if self.build else [])):
            job.is_cancelled = True
        return self._thread.submit(self._release)

    def _current_runtime(self) -> Runtime:
        # `git init`, or a new clone in the same place, makes it another project than the one that was opened.
        identity = [_inode(path) for path in (self.workspace.root, self.workspace.root / ".git")]
        if identity != self._identity:
            self._release()
        if identity[0] is None:
            raise NotFound(
                f"The workspace {self.workspace.root} does not exist any more.",
                "Pass another worktree as `root`, or restart the server in the project's new place.",
            )
        if self._runtime is None:
            self.workspace, self._identity = replace(self.workspace), identity
            self._runtime = Runtime(
                self.workspace,
                runtime_dir=self._settings.runtime_dir,
                read_only=self._settings.read_only,
                stays_warm=True,
            )
        return self._runtime

    def _after_call(self, future: "asyncio.Future[T]") -> None:
        self._calls -= 1
        self._finished += 1
        if self._finished % _CALLS_BETWEEN_TIDYING == 0:
            self._thread.submit(_give_memory_back)
        if not self._calls:
            self._idle_timer = future.get_loop().call_later(
                self._settings.idle_seconds, self._thread.submit, self._release
            )

    def _release(self) -> None:
        if runtime := self._runtime:
            self._runtime = None
            runtime.release()
            del runtime
            _give_memory_back()


def _inode(path: os.PathLike[str]) -> int | None:
    with suppress(OSError):
        return os.stat(path).st_ino
    return None


def _give_memory_back() -> None:
    gc.collect()
    if sys.platform == "linux":
        import ctypes

        # glibc keeps freed pages for later unless it is asked; other C libraries have no such call.
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
