"""Checking that a command starts an MCP server that answers as m1nd does."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from m1nd_cli.hosts.formats.tree import lookup
from m1nd_runtime.serve.stdio_client import NoAnswer, StdioClient, start_server
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.state.folders import RUNTIME_DIR_VARIABLE


@dataclass(frozen=True)
class Probe:
    ok: bool
    version: str | None = None
    tool_count: int | None = None
    workspace_root: str | None = None
    problem: str | None = None


def probe(command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> Probe:
    """The server gets an empty state folder, so that it neither waits for an index nor touches one."""
    try:
        with (
            tempfile.TemporaryDirectory(prefix="m1nd-probe-", ignore_cleanup_errors=True) as state,
            start_server(command, {**variables, RUNTIME_DIR_VARIABLE: state}, folder=folder) as client,
        ):
            return shake_hands(client)
    except NoAnswer as failure:
        return Probe(False, problem=f"The server does not work: {str(failure).rstrip('.')}.")


def shake_hands(client: StdioClient) -> Probe:
    version = lookup(client.initialize("m1nd-probe"), ("serverInfo", "version"))
    tools = client.request("tools/list", {}).get("tools") or []
    root = lookup(call_tool(client, "health", build_index=False), ("binding_fingerprint", "workspace_root"))
    return Probe(True, version, len(tools), root)


def call_tool(client: StdioClient, tool: str, **arguments: object) -> Any:
    text, is_error = client.call_tool(tool, arguments)
    with suppress(ValueError):
        if not is_error:
            return json.loads(text)
    raise NoAnswer(f"{tool} failed: {clip(text, 400)}")
