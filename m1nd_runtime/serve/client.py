"""Calling another m1nd's tools over MCP, for a command that is not asynchronous."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from m1nd_runtime.errors import M1ndError, NotFound, StateError
from m1nd_runtime.serve.backend import ERROR_CODES, Answer, Peer
from m1nd_runtime.serve.instances import find_owner
from m1nd_runtime.serve.settings import Settings
from m1nd_runtime.serve.stdio_client import REQUEST_SECONDS, NoAnswer, server_arguments, start_server
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.discovery import WorkspaceChoice

Call = Callable[[str, Mapping[str, object]], dict[str, Any]]

_INGEST_SECONDS = 24 * 3600
_START_SECONDS = 30
_NAME_A_SERVER = "Give the path of an m1nd-mcp, or leave --binary out."


def find_executable(binary: str) -> str:
    found = shutil.which(os.path.expanduser(binary))
    if found is None:
        raise NotFound(f"--binary {clip(binary, 200)} is not a program that can be run.", _NAME_A_SERVER)
    return os.path.abspath(found)


@contextmanager
def executable_tools(binary: str, workspace: Workspace, runtime_dir: str | None) -> Iterator[Call]:
    """A server of this command's own, bound to `workspace` whatever the environment says."""
    variables = {name: value for name, value in os.environ.items() if name != "M1ND_ATTACH_URL"}
    variables["M1ND_WORKSPACE_ROOT"] = str(workspace.root)
    variables |= {"M1ND_RUNTIME_DIR": runtime_dir} if runtime_dir else {}
    try:
        with start_server([binary, *server_arguments()], variables, quiet=False) as client:
            client.initialize("m1nd-cli", _START_SECONDS)

            def call(name: str, arguments: Mapping[str, object]) -> dict[str, Any]:
                seconds = _INGEST_SECONDS if name == "ingest" else REQUEST_SECONDS
                text, is_error = client.call_tool(name, arguments, seconds)
                return _result(Answer(text, "failed" if is_error else None))

            yield call
    except NoAnswer as failure:
        raise StateError(
            f"{binary} did not answer as an MCP server ({clip(str(failure), 200)}).", _NAME_A_SERVER
        ) from None


@contextmanager
def owner_tools(workspace: Workspace, runtime_dir: str | None) -> Iterator[Call]:
    from anyio.from_thread import start_blocking_portal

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
