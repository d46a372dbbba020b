"""What happens in the owner: as server-sent events at /api/events, and as counts for the dashboard."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.serve.http.routes import json_response
from m1nd_runtime.serve.http.routes.dashboard import identity_of
from m1nd_runtime.serve.service import Service

_POLL_SECONDS = 1.0
_RETRY_SECONDS = 10.0
_KEEPALIVE_SECONDS = 15.0
_UNWATCHED_SECONDS = 10.0


class _ChangePoller:
    """Looks for changes while somebody listens, and counts them while some page asks.

    Pages ask instead of listening, because a browser opens only six connections to one server.
    """

    def __init__(self, service: Service) -> None:
        self._service = service
        self._tasks: dict[object, asyncio.Task[None]] = {}
        self._counts: Counter[str] = Counter()
        self._asked_at = 0.0

    @contextmanager
    def listen(self) -> Iterator["asyncio.Queue[tuple[str, str] | None]"]:
        with self._service.events.listen() as queue:
            for poll in (_poll_edits, _poll_writes):
                if not self._is_running(poll):
                    self._tasks[poll] = asyncio.create_task(poll(self._service))
            yield queue

    def counts(self) -> Counter[str]:
        self._asked_at = time.monotonic()
        if not self._is_running(self._count):
            # Anything may have happened while nobody counted.
            self._counts["reconnected"] = time.time_ns() // 1_000_000
            self._tasks[self._count] = asyncio.create_task(self._count())
        return self._counts

    async def _count(self) -> None:
        with self.listen() as queue:
            while time.monotonic() - self._asked_at < _UNWATCHED_SECONDS:
                with suppress(TimeoutError):
                    event = await asyncio.wait_for(queue.get(), _UNWATCHED_SECONDS)
                    if event is None:
                        return
                    self._counts[event[0]] += 1

    def _is_running(self, work: object) -> bool:
        return work in self._tasks and not self._tasks[work].done()


def routes(service: Service) -> list[BaseRoute]:
    poller = _ChangePoller(service)

    async def stream() -> AsyncIterator[str]:
        with poller.listen() as queue:
            yield ": listening\n\n"
            while True:
                with suppress(TimeoutError):
                    event = await asyncio.wait_for(queue.get(), _KEEPALIVE_SECONDS)
                    if event is None:
                        return
                    yield f"event: {event[0]}\ndata: {event[1]}\n\n"
                    continue
                yield ": still here\n\n"

    async def events(request: Request) -> Response:
        return StreamingResponse(
            stream(), media_type="text/event-stream", headers={"Cache-Control": "no-store"}
        )

    async def counts(request: Request) -> Response:
        return json_response({"owner": identity_of(service), "counts": poller.counts()})

    for_the_page = [Route("/api/dashboard/events/counts", counts)] if service.settings.has_dashboard else []
    return [Route("/api/events", events), *for_the_page]


async def _poll_edits(service: Service) -> None:
    """This runs only while somebody listens. Otherwise the next call notices an edit, and idling is free."""
    while service.events.has_listeners:
        await service.refresh()
        await asyncio.sleep(_POLL_SECONDS)


async def _poll_writes(service: Service) -> None:
    """Other processes and machines write too."""
    from m1nd_runtime.memory.jspace.leases import change_markers

    known: dict[str, object] = {}
    while service.events.has_listeners:
        try:
            now = await service.run(change_markers)
        except M1ndError:
            # Whoever reads next is told the cause. Asking a store that is away would hold up the tools.
            now = {"memory_changed": None}
        for kind in [kind for kind, pulse in now.items() if known.get(kind, ...) != pulse]:
            service.events.publish(kind)
        known = now
        await asyncio.sleep(_RETRY_SECONDS if now["memory_changed"] is None else _POLL_SECONDS)
