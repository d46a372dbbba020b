"""A backend that holds no graph and passes each call to an owner's /mcp with the SDK's client.

It speaks the protocol revision that has no sessions, so an owner's restart loses nothing that it would have
to restore.
"""

import asyncio
import json
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, Implementation, TextContent
from mcp_types.version import LATEST_MODERN_VERSION
from pydantic import ValidationError

from m1nd_runtime.errors import InvalidInput, M1ndError, NotFound, StateError
from m1nd_runtime.index.report import Progress
from m1nd_runtime.serve.backend import (
    GUESS_HEADER,
    ROOT_HEADER,
    SESSION_HEADER,
    Answer,
    OnProgress,
    Peer,
    failure,
    sendable,
)
from m1nd_runtime.serve.keys import KeyFiles
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.serve.socket_users import is_loopback, is_own_listener
from m1nd_runtime.tools.dispatcher import unwrap
from m1nd_runtime.version import __version__
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.discovery import WorkspaceChoice

T = TypeVar("T")
_Ask = Callable[[Client], Awaitable[T]]

_RESTART_SECONDS = 10.0
# The owner then calls each bridge by its session. Under the SDK's own name, all would be one agent.
_NAMELESS = Implementation(name="", version=__version__)
_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)


def mcp_address(given: str) -> str:
    try:
        url = httpx2.URL(given if "://" in given else f"http://{given}")
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise InvalidInput(
            f"{clip(given, 200)} is not an owner's address.", "Give auto or http://127.0.0.1:1337."
        )
    return str(url.copy_with(path="/mcp") if url.path == "/" else url)


class Bridge:
    def __init__(self, settings: Settings, locate: Callable[[], str]) -> None:
        """`locate` is asked again after a failure, since a restarted owner may have another port."""
        self._settings = settings
        self._locate = locate
        self._url = mcp_address(locate())
        self._may_share = bool(settings.api_key)
        """A key that was given may be for another user's owner, unless the owner has been this user's."""
        self._session = uuid.uuid4().hex[:12]
        self._connections = httpx2.AsyncHTTPTransport(trust_env=False)

    async def list_tools(self) -> list[dict[str, Any]]:
        try:
            result = await self._request(Client.list_tools, self._settings.binding, may_repeat=True)
        except M1ndError as error:
            raise MCPError(code=INTERNAL_ERROR, message=str(error)) from None
        return [tool.model_dump(by_alias=True, exclude_unset=True) for tool in result.tools]

    async def call(
        self, peer: Peer, name: str, arguments: Mapping[str, object], on_progress: OnProgress | None = None
    ) -> Answer:
        async def forward(progress: float, total: float | None, message: str | None) -> None:
            if on_progress:
                await on_progress(Progress(message or "", int(progress), int(total or 0)))

        listener = forward if on_progress else None
        # A lone surrogate, which JSON lets a host send, cannot be passed on as UTF-8.
        sent = json.loads(sendable(json.dumps(dict(arguments), ensure_ascii=False)))
        try:
            # A tool that is unknown here is passed on for a newer owner, unless the bridge must know
            # whether it writes, or a header cannot carry its name.
            if not (name.isascii() and name.isidentifier()) or self._settings.read_only:
                unwrap(name, arguments)
            writes = _may_write(name, arguments)
            if writes and self._settings.read_only:
                raise InvalidInput(
                    f"{clip(name, 60)} may change data, and this bridge is read-only.", "Drop --read-only."
                )
            result = await self._request(
                lambda client: client.call_tool(name, sent, progress_callback=listener),
                peer.binding or self._settings.binding,
                may_repeat=not writes,
            )
        except M1ndError as error:
            return failure(error)
        text = "".join(each.text for each in result.content if isinstance(each, TextContent))
        return Answer(text, "from_owner" if result.is_error else None)

    async def close(self) -> None:
        await self._connections.aclose()

    async def _request(self, ask: _Ask[T], binding: WorkspaceChoice, *, may_repeat: bool) -> T:
        deadline = None
        while True:
            try:
                if deadline:
                    await self._locate_again()
                return await self._exchange(ask, binding)
            except _OtherUser:
                # The owner may have moved to another port, so it is looked for once more.
                if deadline:
                    raise
            except _Unreachable as error:
                if error.may_have_arrived and not may_repeat:
                    raise StateError(
                        f"The owner at {self._url} went away during this call, which may or may not have been"
                        " carried out.",
                        "Check before you repeat it; a mission call with an operation_key is safe to repeat.",
                    ) from None
            deadline = deadline or time.monotonic() + _RESTART_SECONDS
            if time.monotonic() > deadline:
                raise StateError(
                    f"The m1nd owner at {self._url} does not answer.",
                    "Start it with `m1nd-mcp --serve` and call again; this bridge needs no restart.",
                )
            await asyncio.sleep(0.25)

    async def _locate_again(self) -> None:
        try:
            self._url = mcp_address(await asyncio.to_thread(self._locate))
        except M1ndError as error:
            raise _Unreachable(may_have_arrived=False) from error

    async def _exchange(self, ask: _Ask[T], binding: WorkspaceChoice) -> T:
        """Each request has a client of its own, since the address, the key and the workspace may change."""
        url, key = self._destination()
        headers = {SESSION_HEADER: self._session, ROOT_HEADER: quote(bytes(binding.workspace.root))}
        headers |= {GUESS_HEADER: "1"} if binding.is_guess else {}
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        responses: list[httpx2.Response] = []

        async def keep(response: httpx2.Response) -> None:
            # The SDK's error leaves out the status and the owner's own words.
            responses.append(response)
            if response.is_error:
                await response.aread()

        # A proxy from the environment would carry the project's code off this machine.
        http = httpx2.AsyncClient(
            transport=self._connections,
            headers=headers,
            timeout=httpx2.Timeout(None, connect=3),
            event_hooks={"response": [keep]},
            trust_env=False,
        )
        transport = streamable_http_client(
            str(url), http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
        )
        async with Client(
            transport, mode=LATEST_MODERN_VERSION, client_info=_NAMELESS, validate_tool_results=False
        ) as client:
            try:
                return await ask(client)
            except (MCPError, ValidationError) as error:
                # Raised in here, it would be wrapped in an exception group.
                problem = error
        if isinstance(problem, ConnectionClosedError) or not responses:
            raise _Unreachable(may_have_arrived=not isinstance(problem.__cause__, _NOT_SENT))
        if responses[-1].status_code == httpx2.codes.SERVICE_UNAVAILABLE:
            raise _Unreachable(may_have_arrived=False)
        raise self._refusal(responses[-1], problem)

    def _destination(self) -> tuple[httpx2.URL, str | None]:
        """Where to send a call, and its key. Another user may have taken the port since the last call."""
        url = httpx2.URL(self._url)
        port = url.port or (443 if url.scheme == "https" else 80)
        # The two addresses of localhost may be held by different users, so a key goes with its own.
        hosts = ("127.0.0.1", "::1") if url.host == "localhost" else (url.host,)
        are_own = {host: is_own_listener((host, port)) for host in hosts if is_loopback(host)}
        for exact in (url.copy_with(host=host) for host, is_own in are_own.items() if is_own is not False):
            if key := KeyFiles(str(exact), self._settings.registry_dir).read():
                self._may_share = False
                return exact, key
        if False not in are_own.values():
            self._may_share &= not any(are_own.values())
        elif not self._may_share:
            raise _OtherUser(
                f"The server at {self._url} is another user's, so nothing was sent to it.",
                "Start your own with `m1nd-mcp --serve --port 0` and use --attach auto. To share theirs,"
                " start this bridge with its key in M1ND_API_KEY.",
            )
        return url, self._settings.api_key

    def _refusal(self, response: httpx2.Response, error: Exception) -> M1ndError:
        if isinstance(error, MCPError) and error.code == INVALID_PARAMS:
            cause, _, way_out = clip(error.message, 400).partition(" ")
            return NotFound(cause, way_out)
        said = str(error)
        if response.is_error:
            said = _error_in(response)
        cause = f"{self._url} refused the call with status {response.status_code}: {clip(said, 400)}"
        way_out = "Check that it is the address of `m1nd-mcp --serve`, version 2 or later."
        if response.status_code == httpx2.codes.UNAUTHORIZED:
            way_out = "Give this bridge the owner's key in M1ND_API_KEY."
        return StateError(cause, way_out)


class _OtherUser(StateError):
    pass


class _Unreachable(Exception):
    """The owner gave no answer, and another try may get one."""

    def __init__(self, *, may_have_arrived: bool) -> None:
        self.may_have_arrived = may_have_arrived


def _error_in(response: httpx2.Response) -> str:
    try:
        error = response.json()["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return response.text


def _may_write(name: str, arguments: Mapping[str, object]) -> bool:
    """A call that this version cannot make sense of may mean something to a newer owner."""
    try:
        tool, arguments = unwrap(name, arguments)
    except M1ndError:
        return True
    try:
        return tool.writes_with(tool.accept(arguments))
    except M1ndError:
        return tool.writes
