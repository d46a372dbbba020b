"""What happens in a server, for whoever listens: /api/events and the event log."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from m1nd_runtime.redaction import redact_json
from m1nd_runtime.serve.backend import sendable
from m1nd_runtime.wire import to_json
from m1nd_runtime.workspace.state.privacy import make_private

_BACKLOG = 256


class Events:
    """This may be used only on the event loop's thread."""

    def __init__(self, log: Path | None) -> None:
        self._log = log
        self._listeners: set[asyncio.Queue[tuple[str, str] | None]] = set()

    @property
    def has_listeners(self) -> bool:
        return bool(self._listeners)

    def publish(self, kind: str, **data: object) -> None:
        if not (self._listeners or self._log):
            return
        data = redact_json(data)
        line = sendable(to_json({"event_type": kind, "timestamp_ms": time.time_ns() // 1_000_000, **data}))
        self._offer((kind, line))
        if self._log:
            try:
                with self._log.open("a", encoding="utf-8") as log:
                    make_private(self._log)
                    log.write(f"{line}\n")
            except OSError as error:
                logging.warning("The event log is given up: %s", error)
                self._log = None

    @contextmanager
    def listen(self) -> Iterator["asyncio.Queue[tuple[str, str] | None]"]:
        """The queue gives each event's kind and JSON, and then None when the server stops."""
        queue: asyncio.Queue[tuple[str, str] | None] = asyncio.Queue(_BACKLOG)
        self._listeners.add(queue)
        try:
            yield queue
        finally:
            self._listeners.discard(queue)

    def close(self) -> None:
        self._offer(None)

    def _offer(self, event: tuple[str, str] | None) -> None:
        for queue in self._listeners:
            if queue.full():
                queue.get_nowait()  # A slow listener loses its oldest event, and holds nobody up.
            queue.put_nowait(event)
