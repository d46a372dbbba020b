"""Running tool calls for any number of clients, whatever the transport."""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from m1nd_runtime.errors import InvalidInput, M1ndError, explain_exhaustion
from m1nd_runtime.index.report import Progress
from m1nd_runtime.runtime.caller import Caller, ServerFacts
from m1nd_runtime.serve.backend import Answer, OnProgress, Peer, failure, sendable
from m1nd_runtime.serve.events import Events
from m1nd_runtime.serve.listing import tool_list
from m1nd_runtime.serve.routing import CallRoute, Router
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.tools import Tool, call_tool
from m1nd_runtime.tools.capping import within_cap
from m1nd_runtime.tools.dispatch import unwrap
from m1nd_runtime.wire import clip, to_json
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.installation import ensure_unchanged

if TYPE_CHECKING:
    from m1nd_runtime.runtime.runtime import Runtime
    from m1nd_runtime.serve.lane import Build, Lane, LaneJob

T = TypeVar("T")

_PROGRESS_SECONDS = 0.2
_ACTIVE_SECONDS = 600
_CLOSING_SECONDS = 2.0
# These report on the server, so they describe an index that is being built instead of waiting it out.
_REPORTS = ("health", "doctor")
_REPORT_WAIT_SECONDS = 3.0


@dataclass(frozen=True)
class Indexing:
    status: str
    phase: str
    done: int
    total: int
    retry_after_ms: int
    message: str = "The index is still being built, so nothing was searched or changed. Call again."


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
            if not peer.is_onlooker:
                self._last_seen[clip(str(arguments.get("agent_id") or peer.id), 80)] = began
            route = self._router.route(peer, tool, accepted)
            answer = await self._answer(peer, route, tool, arguments, tool.writes_with(accepted), on_progress)
            ensure_unchanged()
        except Exception as error:
            answer = _failure(clip(name, 60), error)
        elapsed = round((time.monotonic() - began) * 1000)
        self.events.publish("tool_result", tool=clip(name, 60), error=answer.error_code, elapsed_ms=elapsed)
        called = clip(name, 60) if tool is None else tool.name
        if not (peer.is_onlooker or (route and route.elsewhere) or called == "jspace"):
            from m1nd_runtime.memory.jspace.activity import note_call

            agent = str(arguments.get("agent_id") or peer.name or peer.id)
            # A call that was refused has no route.
            binding = route.binding if route else self.settings.binding
            self.lane(binding.workspace).afterwards(
                lambda runtime: note_call(runtime, agent, called, arguments, answer.error_code, elapsed)
            )
        return answer

    async def view(self, work: Callable[["Runtime"], object], patience: float | None = None) -> Answer:
        """Like `run`, but it answers as a tool does: with JSON, a failure, or that it is still indexing."""
        from m1nd_runtime.serve.lane import LongUpdateAhead, defer

        def answer(runtime: "Runtime", may_defer: bool) -> Answer:
            runtime.before_long_update = defer if may_defer else None
            return Answer(sendable(to_json(work(runtime))))

        try:
            ensure_unchanged()
            with suppress(LongUpdateAhead):
                return await self.run(lambda runtime: answer(runtime, True))
            build = self.lane(self.settings.binding.workspace).start_build()
            if not await self._wait_for(build, patience or self.settings.index_wait_seconds, None):
                return _indexing(build)
            return await self.run(lambda runtime: answer(runtime, False))
        except Exception as error:
            return _failure("The request", error)

    async def run(self, work: Callable[["Runtime"], T]) -> T:
        """For an HTTP route: run `work` on the bound workspace's runtime, in its turn among the tools."""
        from m1nd_runtime.serve.lane import LaneJob

        def in_turn(runtime: "Runtime") -> T:
            runtime.caller, runtime.before_long_update = Caller(self.settings.binding.source), None
            try:
                return work(runtime)
            finally:
                # They wait for the next tool's reply, and work that repeats must not pile them up.
                for notice in dict.fromkeys(runtime.take_notices()):
                    runtime.notify(notice)

        return await self._in_lane(self.lane(self.settings.binding.workspace), LaneJob(), in_turn, None)

    async def refresh(self) -> None:
        """Take in the edits of the bound workspace, so that listeners hear of them without a call."""
        from m1nd_runtime.serve.lane import LongUpdateAhead, defer

        def look(runtime: "Runtime") -> None:
            runtime.before_long_update = defer
            runtime.catch_up()

        try:
            await self.run(look)
        except LongUpdateAhead:
            self.lane(self.settings.binding.workspace).start_build()
        except M1ndError as error:
            self.events.publish("error", message=str(error))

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
        from m1nd_runtime.serve.lane import LaneJob, LongUpdateAhead, defer

        lane, job = self.lane(route.binding.workspace), LaneJob()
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
            indexing=None,
            is_cancelled=job.should_stop,
            shown=peer.shown,
        )
        if route.root:
            arguments = {**arguments, "root": route.root}
        notices = list(route.notices)
        may_defer = True

        def work(runtime: "Runtime") -> Answer:
            runtime.caller, runtime.before_long_update = caller, defer if may_defer else None
            if writes:
                # A call that is deferred runs again, so a write must be past that point before it begins.
                if tool.on_code and not (runtime.read_only or runtime.workspace.refusal or route.elsewhere):
                    runtime.catch_up()
                runtime.before_long_update = None
            if job.is_cancelled:
                raise InvalidInput("The call was cancelled.", "Nothing was changed.")
            job.must_finish = writes
            reply = call_tool(runtime, tool.name, arguments)
            reply = replace(reply, notices=[*notices, *(reply.notices or ())] or None)
            return Answer(sendable(to_json(within_cap(reply, tool.name, arguments))))

        began = time.monotonic()
        with suppress(LongUpdateAhead):
            return await self._in_lane(lane, job, work, on_progress)
        build = lane.start_build()
        patience = min(
            _REPORT_WAIT_SECONDS if tool.name in _REPORTS else 1e9, self.settings.index_wait_seconds
        )
        timeout = None if tool.name == "ingest" else patience - (time.monotonic() - began)
        if await self._wait_for(build, timeout, on_progress):
            changes, told = build.done.result()
            caller = replace(caller, built=changes)
            notices += told
        elif tool.name in _REPORTS:
            caller = replace(caller, indexing=build.job.progress)
        else:
            return _indexing(build)
        may_defer = False
        return await self._in_lane(lane, job, work, on_progress)

    async def _in_lane(
        self, lane: "Lane", job: "LaneJob", work: Callable[["Runtime"], T], on_progress: OnProgress | None
    ) -> T:
        def observed(runtime: "Runtime") -> tuple[T, dict[str, int] | None]:
            return work(runtime), runtime.last_graph

        future = lane.run(job, observed)
        try:
            await _follow(future, job, None, on_progress)
        except asyncio.CancelledError:
            job.is_cancelled = True
            future.cancel()
            raise
        self.called.set()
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


def _indexing(build: "Build") -> Answer:
    assert build.job.progress
    return Answer(to_json(Indexing("indexing", *build.job.progress, retry_after_ms=2000)), is_indexing=True)


def _failure(what: str, error: Exception) -> Answer:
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
