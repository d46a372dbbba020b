"""Calling another m1nd's tools over MCP, for a command that is not asynchronous."""

import json
import os
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import TextContent

from m1nd_runtime.errors import M1ndError, NotFound, StateError
from m1nd_runtime.serve.backend import ERROR_CODES, Answer, Peer
from m1nd_runtime.serve.instances import find_owner
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.discovery import WorkspaceChoice

Call = Callable[[str, Mapping[str, object]], dict[str, Any]]

_REQUEST_SECONDS = 60.0
_INGEST_SECONDS = 24 * 3600.0
_START_SECONDS = 30.0


def find_executable(binary: str) -> str:
    found = shutil.which(os.path.expanduser(binary))
    if found is None:
        raise NotFound(
            f"--binary {clip(binary, 200)} is not a program that can be run.",
            "Give the path of an m1nd-mcp, or leave --binary out.",
        )
    return os.path.abspath(found)


@contextmanager
def executable_tools(binary: str, workspace: Workspace, runtime_dir: str | None) -> Iterator[Call]:
    """A server of this command's own, bound to `workspace` whatever the environment says."""
    variables = {name: value for name, value in os.environ.items() if name != "M1ND_ATTACH_URL"}
    variables["M1ND_WORKSPACE_ROOT"] = str(workspace.root)
    variables |= {"M1ND_RUNTIME_DIR": runtime_dir} if runtime_dir else {}
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        try:
            flags = shlex.split(os.environ.get("M1ND_MCP_ARGS") or "--stdio --no-gui")
            server = StdioServerParameters(command=binary, args=flags, env=variables)
            client = Client(
                server, mode="legacy", read_timeout_seconds=_START_SECONDS, validate_tool_results=False
            )
            connection = portal.wrap_async_context_manager(client)
            connection.__enter__()
        except Exception as error:
            raise _not_m1nd(binary, error) from None
        # Closed without the command's own error, which the SDK would wrap in an exception group.
        stack.callback(connection.__exit__, None, None, None)

        def call(name: str, arguments: Mapping[str, object]) -> dict[str, Any]:
            seconds = _INGEST_SECONDS if name == "ingest" else _REQUEST_SECONDS
            try:
                result = portal.call(partial(client.call_tool, name, dict(arguments), seconds))
            except MCPError as error:
                raise _not_m1nd(binary, error) from None
            text = "".join(each.text for each in result.content if isinstance(each, TextContent))
            return _result(Answer(text, "failed" if result.is_error else None))

        yield call


@contextmanager
def owner_tools(workspace: Workspace, runtime_dir: str | None) -> Iterator[Call]:
    from m1nd_runtime.serve.bridge import Bridge

    settings = Settings(
        WorkspaceChoice(workspace, "argument"), api_key=os.environ.get("M1ND_API_KEY", "").strip() or None
    )
    bridge = Bridge(settings, lambda: os.environ.get("M1ND_ATTACH_URL") or find_owner(workspace, runtime_dir))
    with start_blocking_portal() as portal:
        try:
            yield lambda name, arguments: _result(
                portal.call(bridge.call, Peer("cli", "http"), name, arguments)
            )
        finally:
            portal.call(bridge.close)


def _result(answer: Answer) -> dict[str, Any]:
    try:
        body = json.loads(answer.text)
    except ValueError:
        body = None
    if isinstance(body, dict) and not answer.error_code:
        return body
    said = body if isinstance(body, dict) else {}
    kind = next((kind for kind, code in ERROR_CODES.items() if code == said.get("code")), M1ndError)
    cause, _, way_out = str(said.get("error") or f"The server said: {clip(answer.text, 300)}").partition(" ")
    raise kind(cause, way_out)


def _not_m1nd(binary: str, error: BaseException) -> StateError:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return StateError(
        f"{binary} did not answer as an MCP server ({clip(str(error), 200)}).",
        "Give the path of an m1nd-mcp, or leave --binary out.",
    )
