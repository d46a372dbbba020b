"""A backend that holds no graph and passes each call to an owner's /mcp.

It speaks the protocol revision that has no sessions, so an owner's restart loses nothing that it would have
to restore.
"""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any
from urllib.parse import quote

import httpx
import mcp_types as types
from mcp import MCPError
from mcp_types.version import LATEST_MODERN_VERSION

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
)
from m1nd_runtime.serve.keys import KeyFiles
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.serve.socket_users import is_loopback, is_own_listener
from m1nd_runtime.tools.dispatcher import unwrap
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.discovery import WorkspaceChoice

_RESTART_SECONDS = 10.0
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, M1ndError)


def mcp_address(given: str) -> str:
    try:
        url = httpx.URL(given if "://" in given else f"http://{given}")
    except httpx.InvalidURL:
        url = httpx.URL()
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
        # A proxy from the environment would carry the project's code off this machine.
        self._http = httpx.AsyncClient(timeout=httpx.Timeout(None, connect=3), trust_env=False)

    async def list_tools(self) -> list[dict[str, Any]]:
        try:
            result = await self._request("tools/list", {}, self._settings.binding, None, may_repeat=True)
        except M1ndError as error:
            raise MCPError(code=types.INTERNAL_ERROR, message=str(error)) from None
        return list(result["tools"])

    async def call(
        self, peer: Peer, name: str, arguments: Mapping[str, object], on_progress: OnProgress | None = None
    ) -> Answer:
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
            call = {"name": name, "arguments": arguments}
            binding = peer.binding or self._settings.binding
            result = await self._request("tools/call", call, binding, on_progress, may_repeat=not writes)
        except M1ndError as error:
            return failure(error)
        return Answer(result["content"][0]["text"], "from_owner" if result.get("isError") else None)

    async def close(self) -> None:
        await self._http.aclose()

    async def _request(
        self,
        method: str,
        params: Mapping[str, object],
        binding: WorkspaceChoice,
        on_progress: OnProgress | None,
        *,
        may_repeat: bool,
    ) -> dict[str, Any]:
        deadline = None
        while True:
            try:
                if deadline:
                    self._url = mcp_address(await asyncio.to_thread(self._locate))
                return await self._exchange(method, params, binding, on_progress)
            except _Refused as refusal:
                raise refusal.args[0] from None
            except _OtherUser:
                # The owner may have moved to another port, so it is looked for once more.
                if deadline:
                    raise
            except (httpx.HTTPError, M1ndError) as error:
                if not (may_repeat or isinstance(error, _NOT_SENT)):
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

    async def _exchange(
        self,
        method: str,
        params: Mapping[str, object],
        binding: WorkspaceChoice,
        on_progress: OnProgress | None,
    ) -> dict[str, Any]:
        meta: dict[str, object] = {
            types.PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION,
            types.CLIENT_CAPABILITIES_META_KEY: {},
        }
        headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": LATEST_MODERN_VERSION,
            "Mcp-Method": method,
            SESSION_HEADER: self._session,
            ROOT_HEADER: quote(bytes(binding.workspace.root)),
        }
        headers |= {"Mcp-Name": str(params["name"])} if "name" in params else {}
        headers |= {GUESS_HEADER: "1"} if binding.is_guess else {}
        meta |= {"progressToken": 1} if on_progress else {}
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": meta}}
        body = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        url, key = self._destination()
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        async with self._http.stream("POST", url, content=body, headers=headers) as response:
            if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
                raise httpx.ConnectError("the owner is stopping")
            result = None
            async for message in _messages(response):
                if on_progress and message.get("method") == "notifications/progress":
                    told = message["params"]
                    await on_progress(
                        Progress(told.get("message", ""), int(told["progress"]), int(told.get("total") or 0))
                    )
                elif "result" in message:
                    result = dict(message["result"])
                elif "method" not in message:
                    raise self._refusal(response, message.get("error"))
        if result is None:
            raise httpx.ReadError("the reply ended early")
        return result

    def _destination(self) -> tuple[httpx.URL, str | None]:
        """Where to send a call, and its key. Another user may have taken the port since the last call."""
        url = httpx.URL(self._url)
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

    def _refusal(self, response: httpx.Response, error: object) -> "_Refused":
        said = error.get("message") if isinstance(error, dict) else error
        if isinstance(error, dict) and error.get("code") == types.INVALID_PARAMS:
            cause, _, way_out = clip(str(said), 400).partition(" ")
            return _Refused(NotFound(cause, way_out))
        cause = f"{self._url} refused the call with status {response.status_code}: {clip(str(said), 400)}"
        way_out = "Check that it is the address of `m1nd-mcp --serve`, version 2 or later."
        if response.status_code == httpx.codes.UNAUTHORIZED:
            way_out = "Give this bridge the owner's key in M1ND_API_KEY."
        return _Refused(StateError(cause, way_out))


class _OtherUser(StateError):
    pass


class _Refused(Exception):
    """Carries an error that another try would not mend."""


async def _messages(response: httpx.Response) -> AsyncIterator[dict[str, Any]]:
    if not response.headers.get("content-type", "").startswith("text/event-stream"):
        yield _message(await response.aread())
        return
    # Not `aiter_lines`, which also breaks at the Unicode line separators that JSON strings may hold.
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and line[5:].strip():
                yield _message(line[5:])


def _message(data: bytes) -> dict[str, Any]:
    try:
        message = json.loads(data)
    except ValueError:
        message = None
    return message if isinstance(message, dict) else {"error": data[:400].decode(errors="replace")}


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
