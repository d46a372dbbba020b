"""Running tool calls for any number of clients, whatever the transport."""

import asyncio
import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from m1nd_runtime.errors import InvalidInput, M1ndError, explain_exhaustion
from m1nd_runtime.index.report import Progress
from m1nd_runtime.runtime.caller import Caller, ServerFacts
from m1nd_runtime.serve.backend import Answer, OnProgress, Peer, failure, sendable
from m1nd_runtime.serve.events import Events
from m1nd_runtime.serve.listing import tool_list
from m1nd_runtime.serve.routing import CallRoute, Router
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.tools import Tool, dispatch
from m1nd_runtime.tools.capping import within_cap
from m1nd_runtime.tools.dispatcher import unwrap
from m1nd_runtime.tools.registry import IndexWait
from m1nd_runtime.wire import clip, to_json
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.installation import ensure_unchanged

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.runtime.runtime import Runtime
    from m1nd_runtime.serve.lane import Build, Lane, LaneJob

T = TypeVar("T")

_PROGRESS_SECONDS = 0.2
_ACTIVE_SECONDS = 600
_CLOSING_SECONDS = 2.0
_BRIEF_WAIT_SECONDS = 3.0


@dataclass(frozen=True)
class Indexing:
    status: str
    phase: str
    done: int
    total: int
    retry_after_ms: int
    message: str = "The index is still being built, so nothing was searched or changed. Call again."


class StillIndexing(Exception):
    """The caller's patience ended before the index was built."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.events = Events(settings.event_log)
        self.started_at = time.time()
        self.queries_processed = 0
        self.lanes: dict[Workspace, Lane] = {}
        self.graphs: dict[Workspace, dict[str, int]] = {}
        """The size and generation of each graph, as of its last use."""
        self.called = asyncio.Event()
        """Set whenever a call has had its turn."""
        self._router = Router(settings.binding)
        self._last_seen: dict[str, float] = {}

    async def list_tools(self) -> list[dict[str, Any]]:
        return tool_list(self.settings.tier)

    async def call(
        self, peer: Peer, name: str, arguments: Mapping[str, object], on_progress: OnProgress | None = None
    ) -> Answer:
        began = time.monotonic()
        self.queries_processed += 1
        route = tool = None
        try:
            ensure_unchanged()
            tool, arguments = unwrap(name, arguments)
            accepted = tool.accept(arguments)
            if not peer.is_dashboard:
                self._last_seen[clip(str(arguments.get("agent_id") or peer.id), 80)] = began
            route = self._router.route(peer, tool, accepted)
            answer = await self._answer(peer, route, tool, arguments, tool.writes_with(accepted), on_progress)
            ensure_unchanged()
        except Exception as error:
            answer = _failure(clip(name, 60), error)
        self.called.set()
        elapsed = round((time.monotonic() - began) * 1000)
        self.events.publish("tool_result", tool=clip(name, 60), error=answer.error_code, elapsed_ms=elapsed)
        called = clip(name, 60) if tool is None else tool.name
        if not (peer.is_dashboard or (route and route.elsewhere) or (tool and not tool.is_activity)):
            from m1nd_runtime.memory.jspace.activity import record_call

            agent = str(arguments.get("agent_id") or peer.name or peer.id)
            # A call that was refused has no route.
            binding = route.binding if route else self.settings.binding
            self.lane(binding.workspace).afterwards(
                lambda runtime: record_call(runtime, agent, called, arguments, answer.error_code, elapsed)
            )
        return answer

    async def view(self, work: Callable[["Call"], object], patience: float | None = None) -> Answer:
        """Like `run`, but it answers as a tool does: with JSON, a failure, or that it is still indexing."""
        try:
            ensure_unchanged()
            return await self.run(
                lambda call: Answer(sendable(to_json(work(call)))),
                patience or self.settings.index_wait_seconds,
            )
        except Exception as error:
            return _failure("The request", error)

    async def run(self, work: Callable[["Call"], T], patience: float = math.inf) -> T:
        """For an HTTP route: run `work` on the bound workspace, in its turn among the tools."""
        binding = self.settings.binding
        try:
            return await self.perform(binding.workspace, Caller(binding.source), work, patience=patience)
        finally:
            self.called.set()

    async def refresh(self) -> None:
        """Take in the edits of the bound workspace, so that listeners hear of them without a call."""
        try:
            await self.run(lambda call: call.catch_up(), patience=0)
        except StillIndexing:
            pass
        except M1ndError as error:
            self.events.publish("error", message=str(error))

    async def perform(
        self,
        workspace: Workspace,
        caller: Caller,
        work: Callable[["Call"], T],
        *,
        patience: float | None,
        answers_early: bool = False,
        on_progress: OnProgress | None = None,
        job: "LaneJob | None" = None,
    ) -> T:
        """Run `work` in the workspace's lane. If it meets a long update, run it again when that is done.

        The update has a thread of its own, so that other calls can report on it. After `patience` seconds
        this raises `StillIndexing`, unless the work `answers_early`. With None, the update is the call's own.
        """
        from m1nd_runtime.index.index import LongUpdateAhead
        from m1nd_runtime.runtime.call import Call
        from m1nd_runtime.serve.lane import LaneJob

        lane, turn, began = self.lane(workspace), job or LaneJob(), time.monotonic()
        notices: list[str] = []

        def attempt(runtime: "Runtime", *, may_defer: bool) -> tuple[T, dict[str, int] | None]:
            call = Call(
                runtime,
                caller,
                on_progress=turn.report,
                is_cancelled=turn.should_stop,
                defers_long_updates=may_defer,
            )
            for notice in notices:
                call.notify(notice)
            return call.run(work), call.graph_size

        with suppress(LongUpdateAhead):
            return await self._in_lane(lane, turn, partial(attempt, may_defer=True), on_progress)
        build = lane.start_build()
        timeout = None if patience is None else patience - (time.monotonic() - began)
        if await self._wait_for(build, timeout, on_progress):
            changes, untold = build.done.result()
            # Several calls may have waited for one build, and its notices are given once.
            notices += untold
            untold.clear()
            caller = replace(caller, built=changes)
        elif answers_early:
            caller = replace(caller, indexing=build.job.progress)
        else:
            assert build.job.progress
            raise StillIndexing(build.job.progress)
        return await self._in_lane(lane, turn, partial(attempt, may_defer=False), on_progress)

    def active_sessions(self) -> list[str]:
        oldest = time.monotonic() - _ACTIVE_SECONDS
        if len(self._last_seen) > 200 or min(self._last_seen.values(), default=oldest) < oldest:
            newest = sorted(self._last_seen.items(), key=lambda item: item[1])[-100:]
            self._last_seen = {name: seen for name, seen in newest if seen >= oldest}
        return list(self._last_seen)

    async def close(self) -> None:
        self.events.close()
        if closing := [asyncio.wrap_future(lane.close()) for lane in self.lanes.values()]:
            await asyncio.wait(closing, timeout=_CLOSING_SECONDS)

    async def _answer(
        self,
        peer: Peer,
        route: CallRoute,
        tool: Tool,
        arguments: Mapping[str, object],
        writes: bool,
        on_progress: OnProgress | None,
    ) -> Answer:
        from m1nd_runtime.serve.lane import LaneJob

        job = LaneJob()
        tier = self.settings.tier.name.lower()
        facts = ServerFacts(
            peer.transport, tier, self.started_at, self.queries_processed, self.active_sessions()
        )
        binding = route.binding
        caller = Caller(
            root_source=binding.source,
            passed_over=binding.passed_over,
            elsewhere=route.elsewhere,
            server=facts,
            shown=peer.shown,
        )
        if route.root:
            arguments = {**arguments, "root": route.root}

        def work(call: "Call") -> Answer:
            if (
                writes
                and tool.on_code
                and not (call.runtime.read_only or call.workspace.refusal or route.elsewhere)
            ):
                call.prepare_to_write()
            call.defers_long_updates &= not writes
            if job.is_cancelled:
                raise InvalidInput("The call was cancelled.", "Nothing was changed.")
            job.must_finish = writes
            reply = dispatch(call, tool.name, arguments)
            reply = replace(reply, notices=[*route.notices, *(reply.notices or ())] or None)
            return Answer(sendable(to_json(within_cap(reply, tool.name, arguments))))

        usual = self.settings.index_wait_seconds
        patience = {
            IndexWait.USUAL: usual,
            IndexWait.BRIEF: min(usual, _BRIEF_WAIT_SECONDS),
            IndexWait.UNTIL_BUILT: None,
        }
        return await self.perform(
            binding.workspace,
            caller,
            work,
            patience=patience[tool.index_wait],
            answers_early=tool.index_wait is IndexWait.BRIEF,
            on_progress=on_progress,
            job=job,
        )

    async def _in_lane(
        self,
        lane: "Lane",
        job: "LaneJob",
        attempt: Callable[["Runtime"], tuple[T, dict[str, int] | None]],
        on_progress: OnProgress | None,
    ) -> T:
        future = lane.run(job, attempt)
        try:
            await _follow(future, job, None, on_progress)
        except asyncio.CancelledError:
            job.is_cancelled = True
            future.cancel()
            raise
        result, graph = future.result()
        if graph and graph != self.graphs.get(lane.workspace):
            self.graphs[lane.workspace] = graph
            self.events.publish("graph_changed", root=lane.workspace.root, **graph)
        return result

    async def _wait_for(self, build: "Build", timeout: float | None, on_progress: OnProgress | None) -> bool:
        """A query that gives up leaves the build running for its retry. A cancelled `ingest` ends it."""
        build.wanted_by += 1
        future = asyncio.wrap_future(build.done)
        future.add_done_callback(lambda done: done.exception())
        try:
            await _follow(future, build.job, timeout, on_progress)
        except asyncio.CancelledError:
            if timeout is None:
                build.wanted_by -= 1
                build.job.is_cancelled = not build.wanted_by
            raise
        return future.done()

    def lane(self, workspace: Workspace) -> "Lane":
        from m1nd_runtime.serve.lane import Lane

        if workspace not in self.lanes:
            # Subagents' worktrees come and go.
            for gone in [each for each in self.lanes if not os.path.isdir(each.root)]:
                self.lanes.pop(gone).close()
                self.graphs.pop(gone, None)
            self.lanes[workspace] = Lane(workspace, self.settings)
        return self.lanes[workspace]


def _failure(what: str, error: Exception) -> Answer:
    if isinstance(error, StillIndexing):
        return Answer(to_json(Indexing("indexing", *error.progress, retry_after_ms=2000)), is_indexing=True)
    if isinstance(error, M1ndError):
        return failure(error)
    if explained := explain_exhaustion(error):
        return failure(explained)
    logging.error("%s crashed", what, exc_info=error)
    crash = M1ndError(
        f"{what} failed inside m1nd ({type(error).__name__}: {clip(str(error), 300)}).",
        "This is a bug, and the server's stderr has the details. Other calls still work.",
    )
    return failure(crash, "internal_error")


async def _follow(
    future: "asyncio.Future[Any]", job: "LaneJob", timeout: float | None, on_progress: OnProgress | None
) -> None:
    """Wait until the future is done or the time is up, passing the job's progress on."""
    deadline = None if timeout is None else time.monotonic() + timeout
    told: Progress | None = None
    while not future.done():
        if on_progress and (progress := job.progress) and progress != told:
            await on_progress(told := progress)
        left = _PROGRESS_SECONDS if deadline is None else min(_PROGRESS_SECONDS, deadline - time.monotonic())
        if left <= 0:
            return
        await asyncio.wait([future], timeout=left)
