"""One MCP connection over a byte stream, such as stdio or a Unix socket.

The SDK's own stdio transport holds a line of any length in memory, gives no reply to broken JSON, and drops
the calls that are under way when the input ends.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from m1nd_runtime.serve.backend import Backend, Peer
from m1nd_runtime.serve.framing import Framing, UnsupportedFraming
from m1nd_runtime.serve.protocol import Roots, mcp_server
from m1nd_runtime.serve.settings import MAX_MESSAGE_BYTES
from m1nd_runtime.workspace.discovery import WorkspaceChoice

_LAST_CALLS_SECONDS = 3.0
"""How long calls that are under way may go on after the input has ended, as it does at once in a pipeline."""


class _Unreadable(Exception):
    def __init__(self, code: int, message: str, request_id: object = None) -> None:
        is_id = isinstance(request_id, str | int) and not isinstance(request_id, bool)
        error = {"code": code, "message": message}
        self.reply = {"jsonrpc": "2.0", "id": request_id if is_id else None, "error": error}


class StreamConnection:
    def __init__(
        self, receive: Callable[[], Awaitable[bytes]], send: Callable[[bytes], Awaitable[None]]
    ) -> None:
        """`receive` gives no bytes at the end of the input. `send` raises OSError when nobody listens."""
        self._receive = receive
        self._send = send
        self._framing = Framing(MAX_MESSAGE_BYTES)
        self._unanswered: set[object] = set()
        self._answered = asyncio.Event()

    async def serve(self, backend: Backend, peer: Peer, binding: WorkspaceChoice) -> None:
        server = mcp_server(backend, lambda context: peer, Roots(binding))
        to_server, inbox = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outbox, from_server = anyio.create_memory_object_stream[SessionMessage]()

        async def read() -> None:
            with to_server:
                data = b"-"
                while data:
                    data = await self._receive()
                    for frame in self._framing.feed(data or b"\n"):
                        if message := await self._accept(frame):
                            await to_server.send(SessionMessage(message))
                with anyio.move_on_after(_LAST_CALLS_SECONDS):
                    while self._unanswered:
                        self._answered.clear()
                        await self._answered.wait()

        async def write() -> None:
            with from_server:
                async for each in from_server:
                    await self._write(each.message.model_dump(by_alias=True, exclude_unset=True))

        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(read)
                tasks.start_soon(write)
                await server.run(inbox, outbox, server.create_initialization_options())
        except* UnsupportedFraming as group:
            refusal = group.exceptions[0]
            await self._write(_Unreadable(types.PARSE_ERROR, str(refusal)).reply)
            raise refusal from None

    async def _accept(self, frame: bytes | None) -> types.JSONRPCMessage | None:
        try:
            message = _parse(frame)
        except _Unreadable as problem:
            await self._write(problem.reply)
            return None
        if isinstance(message, types.JSONRPCRequest):
            self._unanswered.add(message.id)
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            with suppress(TypeError):
                self._unanswered.discard((message.params or {}).get("requestId"))
        return message

    async def _write(self, message: dict[str, object]) -> None:
        text = json.dumps(message, ensure_ascii=False, separators=(",", ":"), default=str)
        with suppress(OSError):
            await self._send(text.encode(errors="replace") + b"\n")
        if "method" not in message:
            self._unanswered.discard(message.get("id"))
            self._answered.set()


def _parse(frame: bytes | None) -> types.JSONRPCMessage:
    if frame is None:
        raise _Unreadable(
            types.INVALID_REQUEST,
            f"The message is over the limit of {MAX_MESSAGE_BYTES // 2**20} MiB, and was skipped. Send less.",
        )
    try:
        parsed = json.loads(frame.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError) as error:
        raise _Unreadable(types.PARSE_ERROR, f"The message is not valid JSON ({error}).") from None
    request_id = parsed.get("id") if isinstance(parsed, dict) else None
    with suppress(ValidationError):
        message = types.jsonrpc_message_adapter.validate_python(parsed, by_name=False)
        # A request whose id is neither text nor a whole number would pass for a notification.
        if request_id is None or not isinstance(message, types.JSONRPCNotification):
            return message
    raise _Unreadable(
        types.INVALID_REQUEST,
        'Send one JSON-RPC 2.0 object, such as {"jsonrpc":"2.0","id":1,"method":"tools/list"}.',
        request_id,
    )
