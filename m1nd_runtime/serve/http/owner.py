"""The owner's listening socket, and its application: MCP at /mcp and the routes in `routes/`."""

import asyncio
import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote_to_bytes

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from m1nd_runtime.errors import InvalidInput, M1ndError
from m1nd_runtime.serve.backend import GUESS_HEADER, ROOT_HEADER, SESSION_HEADER, Peer, failure
from m1nd_runtime.serve.http.bodies import BodyTooLarge, respond
from m1nd_runtime.serve.http.guard import Guard
from m1nd_runtime.serve.http.routes import all_routes, json_response
from m1nd_runtime.serve.http.views import PREFIX
from m1nd_runtime.serve.instances import live_instances
from m1nd_runtime.serve.protocol import Context, mcp_server
from m1nd_runtime.serve.service import Service
from m1nd_runtime.serve.settings import MAX_MESSAGE_BYTES, Settings
from m1nd_runtime.serve.socket_users import is_loopback
from m1nd_runtime.serve.upkeep import run_upkeep
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.discovery import WorkspaceChoice

_MOST_PEERS = 256
_SHUTDOWN_SECONDS = 2


def bind_port(address: str, port: int, settings: Settings) -> socket.socket:
    if not is_loopback(address) and not settings.api_key:
        raise InvalidInput(
            f"--bind {address} would let other machines read this code and its memory.",
            "Set M1ND_API_KEY to a long secret, or leave --bind at 127.0.0.1.",
        )
    try:
        listener = socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            cause = f"m1nd cannot listen on {address}, port {port} ({error.strerror})."
            raise InvalidInput(cause, "Check --bind and --port.") from None
        owners = [
            each for each in live_instances(settings.registry_dir) if (each.url or "").endswith(f":{port}")
        ]
        user = f" by the m1nd owner of {owners[0].root} (process {owners[0].pid})" if owners else ""
        raise InvalidInput(
            f"Port {port} on {address} is already in use{user}.",
            ("Attach to it with --attach auto, or choose" if owners else "Choose")
            + " another with --port; --port 0 takes any free one.",
        ) from None
    # Accepted sockets inherit this. Without it, a reply's second packet waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


async def serve_http(service: Service, listener: socket.socket, key: str, upkeep_seconds: float) -> None:
    sessions = StreamableHTTPSessionManager(
        mcp_server(service, _Peers().of), max_request_body_size=MAX_MESSAGE_BYTES
    )
    app = Starlette(
        routes=[Route("/mcp", StreamableHTTPASGIApp(sessions)), *all_routes(service)],
        exception_handlers=dict.fromkeys((M1ndError, HTTPException, ClientDisconnect), _refusal),
    )
    guarded = Guard(
        app,
        key=key,
        admits_own_user=not service.settings.api_key,
        is_local=is_loopback(listener.getsockname()[0]),
    )
    server = _Server(
        uvicorn.Config(
            guarded,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            date_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
    )
    async with sessions.run():
        serving = asyncio.ensure_future(server.serve([listener]))
        upkeep = asyncio.create_task(run_upkeep(service, upkeep_seconds))
        try:
            await asyncio.shield(serving)
        finally:
            upkeep.cancel()
            service.events.close()
            server.stopping.set()
            await serving


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, M1ndError):
        return respond(failure(error, "too_large" if isinstance(error, BodyTooLarge) else None))
    if not isinstance(error, HTTPException):
        return Response(status_code=400)
    message = f"{error.detail}. {PREFIX}/openapi.json lists the routes."
    code = "not_found" if error.status_code == 404 else "invalid_input"
    response = json_response({"error": message, "code": code}, error.status_code)
    response.headers.update(error.headers or {})
    return response


class _Server(uvicorn.Server):
    """Leaves signals to the process, and sleeps where uvicorn would wake ten times a second."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        await self.on_tick(0)
        await self.stopping.wait()


class _Peers:
    """The clients that called most recently. Those that bring no session id count as one."""

    def __init__(self) -> None:
        self._known: dict[str, Peer] = {}

    def of(self, context: Context) -> Peer:
        headers = context.request.headers if context.request else {}
        name = (headers.get(SESSION_HEADER) or headers.get("mcp-session-id") or "anonymous")[:64]
        # A session id lets its holder act as that client, so only its start is shown to others.
        peer = self._known.pop(name, Peer(f"http-{name[:9]}", "http"))
        self._known[name] = peer
        if len(self._known) > _MOST_PEERS:
            del self._known[next(iter(self._known))]
        root = Path(os.fsdecode(unquote_to_bytes(headers.get(ROOT_HEADER, "")).replace(b"\0", b"")))
        if root.is_absolute() and (peer.binding is None or peer.binding.workspace.root != root):
            peer.binding = WorkspaceChoice(Workspace(root), "bridge", is_guess=GUESS_HEADER in headers)
            peer.is_bridge = True
        return peer
